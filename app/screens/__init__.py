"""One module for each screen, and the routes that they share."""
