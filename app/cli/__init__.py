"""The `fieldmark` command: a thin layer over `Project`."""

from fieldmark.app.cli.commands import main

__all__ = ["main"]
