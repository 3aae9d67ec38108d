"""What every writer is given, and what every reader makes of a record."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from fieldmark.store.boxes import Box
from fieldmark.store.errors import InputError
from fieldmark.store.formats.limits import check_size
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.labels.classes import Class
from fieldmark.store.labels.state import cells_of
from fieldmark.store.records import ImageFile, IncomingLabel, Prediction, Source

COLUMNS = ("path", "label", "source", "confidence", "annotator", "labelled_at")
OWN_COLUMNS = (
    *(*COLUMNS, "maybe_new", "taken", "split", "soft_labels"),
    *("embedding", "copy", "file_name", "image"),
)
TAXON_COLUMNS = ("scientific_name", "taxon_id")
IMPORTED = " (imported)"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_CELL = 2000
MAX_DIGITS = 600

Record = dict[str, Any]


class NotText(str):
    """A cell that Excel has turned into something else, so that what was typed is lost."""


@dataclass(frozen=True)
class DataSet:
    rows: Sequence[Prediction]
    folder: ImageFolder
    files: Mapping[str, ImageFile]
    """The project's frames, by path."""
    columns: Mapping[str, Mapping[str, str]]
    """Imported columns, by item. `cells` adds a frame's to its boxes."""
    splits: Mapping[str, str] = field(default_factory=dict)
    """By item, as the soft labels are."""
    soft_labels: Mapping[str, Mapping[str, float]] | None = None
    embeddings: np.ndarray | None = None
    link: bool = False
    known_classes: Mapping[str, Class] = field(default_factory=dict)
    """All of the project's, by name."""
    boxes: Mapping[str, Mapping[Box, Record]] = field(default_factory=dict)
    """Every box of each frame, in the rows or not, with what a detector said of it."""
    frame_labels: Mapping[str, str] = field(default_factory=dict)
    """The label of each frame that has boxes and a label of its own, in the rows or not."""
    bursts: Mapping[str, str] = field(default_factory=dict)
    """By path, of all frames."""

    @cached_property
    def classes(self) -> list[str]:
        return sorted({str(row.label) for row in self.rows})

    @cached_property
    def frames(self) -> dict[str, list[Prediction]]:
        """The rows by path."""
        frames = defaultdict(list)
        for row in self.rows:
            frames[row.path].append(row)
        return dict(frames)

    def absent_boxes(self, path: str) -> list[Box]:
        """Those of a frame that have no row: unlabelled, set aside or filtered out."""
        present = {row.box for row in self.frames.get(path, ())}
        return [box for box in self.boxes.get(path, ()) if box not in present]

    def without(self, paths: Container[str]) -> "DataSet":
        """Without the rows and boxes of these frames. It remains a data set that has `boxes`."""
        return replace(
            self,
            rows=[row for row in self.rows if row.path not in paths],
            boxes={path: {} if path in paths else own for path, own in self.boxes.items()},
        )

    def is_nothing(self, label: str | None) -> bool:
        return bool((known := self.known_classes.get(label or "")) and known.is_nothing)

    def cells(self, row: Prediction) -> Mapping[str, str]:
        return cells_of(self.columns, row.item) if self.columns else {}

    @cached_property
    def _own_headings(self) -> list[str]:
        classes = [self.known_classes.get(name) for name in self.classes]
        optional = {
            **{name: any(getattr(own, name, "") for own in classes) for name in TAXON_COLUMNS},
            **dict.fromkeys(Box._fields, any(row.box for row in self.rows)),
            "burst": any(row.burst for row in self.rows),
            "maybe_new": any(row.maybe_new is not None for row in self.rows),
            "taken": any(self.files[path].taken for path in self.frames if path in self.files),
            "split": bool(self.splits),
            "soft_labels": self.soft_labels is not None,
        }
        return [*COLUMNS, *(name for name, is_wanted in optional.items() if is_wanted)]

    @cached_property
    def extra_headings(self) -> dict[str, str]:
        """What each imported column is called. One called `burst` is what decided the bursts."""
        names = dict.fromkeys(name for row in self.rows for name in self.cells(row))
        taken = set(map(plain, {*Box._fields, *TAXON_COLUMNS} & {*self._own_headings}))
        return {n: n + IMPORTED if is_own_column(n) or plain(n) in taken else n for n in names}

    @cached_property
    def header(self) -> list[str]:
        return list(dict.fromkeys([*self._own_headings, *self.extra_headings.values()]))

    def records(self) -> Iterator[Record]:
        """Each row by column. Every value is text but the `numbers`, which may be None."""
        for row in self.rows:
            item, file = row.item, self.files.get(row.path)
            values = {
                "path": row.path,
                "label": row.label,
                "source": row.source,
                "annotator": row.annotator,
                "labelled_at": row.labelled_at,
                **{
                    n: getattr(self.known_classes.get(row.label or ""), n, "")
                    for n in TAXON_COLUMNS
                },
                "burst": row.burst,
                "maybe_new": None if row.maybe_new is None else str(row.maybe_new).lower(),
                "taken": file and file.taken,
                "split": self.splits.get(item),
            } | {self.extra_headings[name]: text for name, text in self.cells(row).items()}
            if self.soft_labels is not None:
                values["soft_labels"] = json.dumps(self.soft_labels[item], ensure_ascii=False)
            record: Record = {name: values.get(name) or "" for name in self.header}
            confidence = None if row.confidence is None else round(row.confidence, 4)
            record.update(zip(self.numbers, [confidence, *(row.box or [None] * 4)], strict=False))
            yield record

    @cached_property
    def numbers(self) -> list[str]:
        return [name for name in ("confidence", *Box._fields) if name in self._own_headings]

    def original(self, path: str) -> Path:
        return self.folder.locate(self.files[path])


@lru_cache(maxsize=1024)
def plain(heading: str) -> str:
    """A heading without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", heading).lower()


@lru_cache(maxsize=1024)
def standard(heading: str) -> str:
    """The usual spelling of a column that has a meaning here, and any other as it is."""
    known = (*OWN_COLUMNS, "parent", "description")
    return next((name for name in known if plain(name) == plain(heading)), heading.strip())


def is_own_column(heading: str) -> bool:
    # Hugging Face takes any column that ends in file_name for more images.
    name = plain(heading)
    return name in map(plain, OWN_COLUMNS) or name.endswith(("filename", "filenames"))


def incoming(record: Mapping[str, Any], origin: str) -> IncomingLabel:
    """From a record with a path and a label, and perhaps a source and other columns."""
    path, label, source = (as_text(record.get(name), origin) for name in COLUMNS[:3])
    if (kind := source.strip().lower() or "imported") not in get_args(Source):
        raise InputError(
            f"{origin}: the source {source!r} is none of {', '.join(get_args(Source))}. "
            "If that column means something else, rename it."
        )
    if label.strip() and not path.strip():
        raise InputError(f"{origin}: the label {label!r} has no path.")
    # Beside a source, the other standard columns are an export's own, not facts of the image.
    ours: tuple[str, ...] = OWN_COLUMNS if "source" in record else ("path", "label")
    ours += TAXON_COLUMNS if "labelled_at" in record else ()
    columns = {
        as_text(name, origin): text
        for name, value in record.items()
        if name and name not in ours and not isinstance(value, list | dict)
        if (text := as_text(value, origin).strip())
    }
    for name, text in columns.items():
        if len(text) > MAX_CELL:
            raise InputError(f"{origin}: the cell {name!r} has over {MAX_CELL:,} characters.")
    return IncomingLabel(
        path, label.strip(), cast(Source, kind), origin, columns, has_source="source" in record
    )


def as_text(value: Any, origin: str) -> str:
    if isinstance(value, list | dict):
        raise InputError(f"{origin}: {str(value)[:60]} is not one name or path.")
    # JSON can spell half a character, which no file could hold.
    return "" if value is None else str(value).encode(errors="replace").decode()


@contextmanager
def shape_errors(origin: str) -> Iterator[None]:
    """JSON can hold anything anywhere."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{origin} has an entry without {error}.") from error
    except (TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"{origin} has an entry of the wrong shape: {error}.") from error


def read_text(path: Path) -> str:
    check_size(path)
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not UTF-8 text. In a spreadsheet, save it as 'CSV UTF-8' or .xlsx."
        ) from None


def parse_json(text: str, origin: str) -> Any:
    try:
        return json.loads(
            text,
            object_pairs_hook=lambda pairs: _without_repeats(pairs, origin),
            parse_int=lambda digits: _whole_number(digits, origin),
        )
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid JSON: {error}.") from None


def _whole_number(digits: str, origin: str) -> int:
    if len(digits) > MAX_DIGITS:
        raise InputError(f"{origin} has a number of {len(digits):,} digits, which is too long.")
    return int(digits)


def _without_repeats(pairs: list[tuple[str, Any]], origin: str) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        for name, value in pairs:
            if value != record[name]:
                raise InputError(f"{origin} gives {name!r} twice, with different values.")
    return record


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")
