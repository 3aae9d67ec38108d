"""The plain values that pass between the store and its callers."""

import unicodedata
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fieldmark.store.errors import InputError

Source = Literal["expert", "imported", "accepted", "predicted"]
Status = Literal["expert", "imported", "accepted", "skipped", "unsure", "unusable"]
Remark = Literal["rejected", "referred", "pinned", "unpinned"]
ClassEdit = Literal["created", "renamed", "deleted", "described", "placed"]

# Accepted labels are a model's guesses, so nothing learns from them.
TRUSTED: tuple[Status, ...] = ("expert", "imported")
MAX_CLASS_NAME = 200


class ImageFile(NamedTuple):
    path: str
    location: bytes
    """The relative path as the file system spells it, which need not be valid text."""
    size: int
    modified_ns: int
    hash: str | None = None
    taken: str | None = None
    """The camera's capture time, in ISO 8601."""


@dataclass(frozen=True, slots=True)
class Change:
    """One event to store: about an image, a class, or both."""

    kind: Status | Remark | ClassEdit
    file: ImageFile | None = None
    label: str | None = None
    text: str | None = None
    """A note, or a class's new name, description or parent."""
    suggested: str | None = None
    model: int | None = None


class Event(NamedTuple):
    """A stored change, with who made it and when."""

    kind: str
    path: str
    label: str
    text: str
    annotator: str
    at: str


class Decision(NamedTuple):
    """Where one image stands now. A skipped, unsure or unusable image has no label."""

    status: Status
    label: str | None
    annotator: str
    at: str
    note: str = ""
    dissent: tuple[str, str] | None = None
    """Another expert who had said something else, and what."""


class ClassInfo(NamedTuple):
    description: str = ""
    parent: str = ""
    pinned: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Prediction:
    """An image's label or best guess. With neither, all fields but the path are None."""

    path: str
    label: str | None = None
    confidence: float | None = None
    source: Source | None = None
    annotator: str | None = None
    labelled_at: str | None = None


class IncomingLabel(NamedTuple):
    """One row of an import. `origin` tells the user where to find it."""

    path: str
    label: str
    source: Source
    origin: str


def class_name(text: str) -> str:
    """The one spelling under which a name is stored: composed accents and single spaces."""
    if not isinstance(text, str):
        raise InputError(f"A class name must be text, not {text!r}.")
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if not name:
        raise InputError("A class name cannot be empty.")
    if len(name) > MAX_CLASS_NAME:
        raise InputError(f"A class name has at most {MAX_CLASS_NAME} characters: {name[:40]!r}...")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise InputError(f"The class name {name!r} contains a control character.")
    return name


def loosely(text: str) -> str:
    """A key under which spellings that differ in case or accent encoding are equal."""
    return unicodedata.normalize("NFC", text).casefold()
