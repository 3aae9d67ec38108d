"""The Data screen's forms."""
