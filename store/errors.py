"""Errors whose message is written for the person using Fieldmark."""


class FieldmarkError(Exception):
    """Something the user can put right. The message is one line and names the cause."""


class InputError(FieldmarkError, ValueError):
    """A file, path or name that cannot be used as given."""


class StorageError(FieldmarkError):
    """A project's database cannot be read or written."""


class CacheClearedError(StorageError):
    """The cache was damaged and is now empty."""


class UnreadableImageError(FieldmarkError):
    """A file cannot be decoded as an image. The message is the reason."""
