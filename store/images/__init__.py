"""The user's image files, which are only ever read."""
