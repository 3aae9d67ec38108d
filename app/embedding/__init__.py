"""Which backbone a project uses, and running it over the images."""
