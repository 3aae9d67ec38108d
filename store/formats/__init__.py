"""One module for each format in which labels come in and data sets go out."""
