"""Formats with boxes, and what they share."""
