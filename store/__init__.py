"""Everything on disk: the databases, the user's images, and the import and export formats."""
