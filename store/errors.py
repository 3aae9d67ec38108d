"""Errors whose message is written for the person using Fieldmark."""

from collections.abc import Iterator
from contextlib import contextmanager


class FieldmarkError(Exception):
    """Something the user can put right. The message is one line and names the cause."""


class InputError(FieldmarkError, ValueError):
    """A file, path or name that cannot be used as given."""


class IncompleteError(InputError):
    """A format needs more than the project has. Each line after the first names one thing."""


class FolderAwayError(InputError):
    """The image folder is not there for now, as when its disk is unplugged."""


class FileError(FieldmarkError, OSError):
    """The system refuses to read or write a file."""


class StorageError(FieldmarkError):
    """A project's database cannot be read or written."""


class CacheClearedError(StorageError):
    """The cache was damaged and is now empty."""


class UnreadableImageError(FieldmarkError):
    """A file cannot be decoded as an image. The message is the reason."""


@contextmanager
def file_errors() -> Iterator[None]:
    """Makes each `OSError` a `FieldmarkError` too."""
    try:
        yield
    except FieldmarkError:
        raise
    except OSError as error:
        raise FileError(told(error)) from error


def told(error: Exception) -> str:
    """Any error as one line for the user."""
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    return " ".join(
        (str(error) if isinstance(error, FieldmarkError | OSError) else repr(error)).split()
    )
