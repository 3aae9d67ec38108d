"""cache.db: what can be rebuilt from the images and the labels."""
