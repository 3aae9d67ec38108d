"""The plain values that pass between the store and its callers."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from fieldmark.store.boxes import Box, box_tag, item_name
from fieldmark.store.errors import InputError

Source = Literal["expert", "imported", "accepted", "predicted"]
Status = Literal["expert", "imported", "accepted", "skipped", "unsure", "unusable"]
Remark = Literal["confirmed", "rejected", "referred", "pinned", "unpinned", "noted", "revoked"]
Verdict = Literal["carried", "released", "distinct", "boxed", "removed"]
ClassEdit = Literal[
    "created",
    "renamed",
    "merged",
    "deleted",
    "described",
    "placed",
    "flagged",
    "unflagged",
    "named",
    "identified",
    "voided",
    "unvoided",
]

# Accepted labels are a model's guesses, so nothing learns from them.
TRUSTED: tuple[Status, ...] = ("expert", "imported")
MAX_CLASS_NAME = 200
# MegaDetector's own threshold, under which most detections are false.
MIN_SCORE = 0.2


class ImageFile(NamedTuple):
    """A file, and with `box`, the part of it that an item is."""

    path: str
    location: bytes
    """The relative path as the file system spells it. Empty for a picture that has left it."""
    size: int
    modified_ns: int = 0
    changed_ns: int = 0
    """Unlike the others, it differs when two files of one size and age swap names. 0 if unknown."""
    hash: str | None = None
    pixels: str | None = None
    """A hash that editing the tags leaves as it is."""
    taken: str | None = None
    """The camera's capture time, in ISO 8601."""
    remark: str | None = None
    """Why the picture is not all that the file should hold."""
    camera: str | None = None
    """Empty if the file does not say. None until that and `taken` have been read."""
    box: Box | None = None

    @property
    def item(self) -> str:
        return item_name(self.path, self.box)

    @property
    def content(self) -> str:
        """What the item is embedded and shown by. Empty until the file has been read."""
        return self.hash + box_tag(self.box) if self.hash else ""

    def is_stamped_as(self, now: "ImageFile") -> bool:
        """Whether the file system gives no sign that the file has changed since."""
        return self[2:4] == now[2:4] and self.changed_ns in (now.changed_ns, 0)


class ClassId(int):
    """Stands for a class whatever it is called by now."""


class Change(NamedTuple):
    """One event to store: about an item, a class, or both."""

    kind: Status | Remark | Verdict | ClassEdit
    file: ImageFile | None = None
    label: str | ClassId | None = None
    """A name that no class has makes one."""
    text: str | None = None
    """A note; a class's new name, description or parent; or JSON that the kind explains."""
    suggested: str | None = None
    model: int | None = None
    believed: int | None = None
    """The action behind the decision that was on show, or 0 if none was."""
    check: int | None = None
    """The check for which this was answered blind."""


class Decision(NamedTuple):
    """Where one item stands now. A skipped, unsure or unusable item has no label."""

    status: Status
    label: str | None
    class_id: int | None
    annotator: str
    at: str
    action: int
    note: str
    confidence: float | None
    is_confirmed: bool
    """Looked at again in a review, which ends any doubt or dispute."""
    dissent: tuple[str, str, str | None] | None
    """Another expert who differs, with their status and label."""
    is_pinned: bool
    referred_by: str | None
    """Who is waiting for a second opinion on it."""


class ClassInfo(NamedTuple):
    """As a class list gives it."""

    description: str = ""
    parent: str = ""
    scientific_name: str = ""
    taxon_id: str = ""


@dataclass(frozen=True, slots=True)
class Prediction:
    """An item's label or best guess, if it has either."""

    path: str
    label: str | None = None
    confidence: float | None = None
    source: Source | None = None
    annotator: str | None = None
    labelled_at: str | None = None
    box: Box | None = None
    burst: str | None = None
    maybe_new: bool | None = None
    """For a guess: whether no labelled item is anything like this one."""

    @property
    def item(self) -> str:
        return item_name(self.path, self.box)


class Outline(NamedTuple):
    """A box as a file gives it."""

    x: float
    y: float
    width: float
    height: float
    in_pixels: bool = False
    size: tuple[float, float] | None = None
    """Of the picture that it was drawn on, if the file says."""
    stored_for: tuple[int, ...] = ()
    """The EXIF orientations that the file's maker does not turn upright."""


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
    has_source: bool = False
    """It is a row of a table with a `source`, as Fieldmark's own are."""
    other_paths: Sequence[str] = ()
    """What else the image may be called, likeliest first."""
    outline: Outline | None = None
    detection: Mapping[str, float | str] = {}
    box: Box | None = None
    """The outline, once its image is known."""

    @property
    def item(self) -> str:
        return item_name(self.path, self.box)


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


def folder_of(path: str) -> str:
    """Of a relative path. Empty for a file at the top."""
    return path.rpartition("/")[0]
