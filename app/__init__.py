"""Fieldmark's Python interface. The command line and the screens are built on it."""

from fieldmark.app.project import Project
from fieldmark.store.errors import FieldmarkError
from fieldmark.store.records import Prediction

__all__ = ["FieldmarkError", "Prediction", "Project"]
