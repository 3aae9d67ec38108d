"""Labels in CSV files, as people really save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import cast, get_args

from fieldmark.store.errors import InputError
from fieldmark.store.records import ClassInfo, IncomingLabel, Prediction, Source, class_name

COLUMNS = ("path", "label", "source", "confidence", "annotator", "labelled_at")
OTHER_HEADINGS = {
    "path": ("file", "filename", "filepath", "image", "imagepath", "relativepath"),
    "label": ("class", "classname", "category", "species", "taxon"),
}
SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
MAX_BYTES = 500 * 10**6
# Spreadsheets run a cell that starts like this; a leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")


class NoHeaderError(InputError):
    """No line near the top names the columns that are needed."""


def as_row(prediction: Prediction) -> list[str]:
    return [
        prediction.path,
        prediction.label or "",
        prediction.source or "",
        "" if prediction.confidence is None else f"{prediction.confidence:.4f}",
        prediction.annotator or "",
        prediction.labelled_at or "",
    ]


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows([f"'{c}" if FORMULA.match(c) else c for c in row] for row in rows)


def read_labels(path: Path) -> list[IncomingLabel]:
    """The labelled rows of a table, with paths as written."""
    return [as_incoming(row, origin) for origin, row in read_table(path) if row["label"].strip()]


def read_class_list(path: Path) -> dict[str, ClassInfo]:
    """Classes from a table with a 'class' column, or from a plain list of one name a line."""
    try:
        rows = [row for _, row in read_table(path, required=("label",))]
    except NoHeaderError:
        rows = [{"label": line} for line in _read_lines(path)]
    return {
        class_name(row["label"]): ClassInfo(row.get("description", ""), row.get("parent", ""))
        for row in rows
        if row["label"].strip()
    }


def as_incoming(row: dict[str, str], origin: str) -> IncomingLabel:
    source = row.get("source", "").strip().lower() or "imported"
    if source not in get_args(Source):
        raise InputError(
            f"{origin}: the source {row['source']!r} is none of {', '.join(get_args(Source))}. "
            "If that column means something else, rename it."
        )
    if not row["path"].strip():
        raise InputError(f"{origin}: the label {row['label']!r} has no path.")
    return IncomingLabel(row["path"], row["label"], cast(Source, source), origin)


def read_table(
    path: Path, required: Sequence[str] = ("path", "label")
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header, by column, with its place in the file."""
    lines = _read_lines(path)
    start, separator, columns = _find_header(lines, path.name, required)
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        header = next(reader)
        for cells in reader:
            origin = f"{path.name}, line {start + reader.line_num}"
            if cells == header:
                continue
            if any(cell.strip() for cell in cells[len(columns) :]):
                raise InputError(
                    f"{origin} has more cells than the header. "
                    f"Put quotes around a name that contains {separator!r}."
                )
            texts = [c[1:] if c.startswith("'") and FORMULA.match(c) else c for c in cells]
            yield origin, dict.fromkeys(columns, "") | dict(zip(columns, texts, strict=False))
    except csv.Error as error:
        raise InputError(f"{path.name}, line {start + reader.line_num}: {error}.") from error


def _read_lines(path: Path) -> list[str]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path.name} is larger than {MAX_BYTES // 10**6} MB. Split it.")
    try:
        return list(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline=""))
    except UnicodeDecodeError:
        raise InputError(
            f"{path.name} is not UTF-8 text. In your spreadsheet, save it as 'CSV UTF-8'."
        ) from None


def _find_header(
    lines: list[str], name: str, required: Sequence[str]
) -> tuple[int, str, list[str]]:
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator), [])
            columns = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
            found = {
                wanted: [i for i, column in enumerate(columns) if column == wanted]
                or [i for i, column in enumerate(columns) if column in OTHER_HEADINGS[wanted]]
                for wanted in required
            }
            if not all(found.values()):
                continue
            for wanted, places in found.items():
                if len(places) > 1:
                    rivals = " and ".join(repr(cells[place]) for place in places)
                    raise InputError(
                        f"{name}: the columns {rivals} could each be the {wanted}. "
                        f"Call only the right one '{wanted}'."
                    )
                columns[places[0]] = wanted
            return number, separator, columns
    raise NoHeaderError(f"{name} has no header row with the columns 'path' and 'label'.")
