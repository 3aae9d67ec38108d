"""The learning: images and arrays in, arrays out."""
