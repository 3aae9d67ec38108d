"""labels.db: what people did, and what it adds up to."""
