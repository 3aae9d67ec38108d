"""Formats that describe a survey, with its sites, times and unlabelled frames."""
