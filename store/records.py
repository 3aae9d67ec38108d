"""The plain values that pass between the store and its callers."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fieldmark.store.errors import InputError

Source = Literal["expert", "imported", "accepted", "predicted"]
Status = Literal["expert", "imported", "accepted", "skipped", "unsure", "unusable"]
Remark = Literal["confirmed", "rejected", "referred", "pinned", "unpinned", "noted", "revoked"]
ClassEdit = Literal["created", "renamed", "deleted", "described", "placed", "flagged", "unflagged"]
AuditStep = Literal["opened", "drawn", "closed"]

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

    kind: Status | Remark | ClassEdit | AuditStep
    file: ImageFile | None = None
    label: str | None = None
    text: str | None = None
    """A note; a class's new name, description or parent; or JSON that the kind explains."""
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
    action: int
    hash: str


class Decision(NamedTuple):
    """Where one image stands now. A skipped, unsure or unusable image has no label."""

    status: Status
    label: str | None
    annotator: str
    at: str
    action: int
    hash: str
    """Of the file's content at the time."""
    note: str = ""
    confidence: float | None = 1.0
    earlier: tuple[str, str] | None = None
    """Another expert who had labelled it before, and as what."""
    is_confirmed: bool = False
    """Looked at again in a review, which ends any doubt or dispute."""

    @property
    def dissent(self) -> tuple[str, str] | None:
        differs = self.earlier and self.label and self.earlier[1] != self.label
        return self.earlier if differs and not self.is_confirmed else None


class ClassInfo(NamedTuple):
    description: str = ""
    parent: str = ""
    pinned: tuple[str, ...] = ()
    is_critical: bool = False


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
    """Empty where the row brings only columns."""
    source: Source
    origin: str
    columns: Mapping[str, str] = {}
    has_several: bool = False
    """The image shows more than one class, so it gets no label."""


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
