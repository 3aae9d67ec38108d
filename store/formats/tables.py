"""Labels in CSV, TSV, xlsx and Parquet tables, as people really save them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fieldmark.store.errors import InputError
from fieldmark.store.formats import parquet, workbooks
from fieldmark.store.formats.data_set import (
    DataSet,
    Record,
    incoming,
    plain,
    read_text,
    standard,
)
from fieldmark.store.records import ClassInfo, IncomingLabel, class_name

OTHER_HEADINGS = {
    "path": ("file", "filename", "filepath", "image", "imagepath", "imagename", "relativepath"),
    "label": ("class", "classname", "category", "species", "taxon"),
}
SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
# Spreadsheets run a cell that starts like this; a leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")

Rows = Iterator[tuple[str, Sequence[str]]]
"""Each row's place in its file, and its cells."""


class NoHeaderError(InputError):
    """No line near the top names the columns that are needed."""


def write_csv(out: Path, data: DataSet) -> None:
    write_table(out, data.header, data.records())


def write_table(path: Path, header: Sequence[str], records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(map(_as_cell, header))
        writer.writerows(map(_as_cell, record.values()) for record in records)


def _as_cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value


def read_labels(path: Path) -> list[IncomingLabel]:
    """The rows of a table, with paths as written."""
    return [incoming(row, origin) for origin, row in read_table(path)]


def read_class_list(path: Path) -> dict[str, ClassInfo]:
    """Classes from a table with a 'class' column, or from a plain list of one name a line."""
    try:
        rows = [row for _, row in read_table(path, required=("label",))]
    except NoHeaderError:
        if path.suffix.lower() in workbooks.SUFFIXES:
            raise
        rows = [{"label": line} for line in _lines(path)]
    return {
        class_name(row["label"]): ClassInfo(row.get("description", ""), row.get("parent", ""))
        for row in rows
        if row["label"].strip()
    }


def read_table(
    path: Path, required: Sequence[str] = ("path", "label")
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header that is not empty, by column, with its place in the file."""
    if path.suffix.lower() in workbooks.SUFFIXES:
        tables = workbooks.sheets(path)
    elif path.suffix.lower() == ".parquet":
        tables = {path.name: parquet.rows(path)}
    else:
        tables = {path.name: _csv_rows(path, required)}
    headers = {name: _find_header(rows, required) for name, rows in tables.items()}
    found = [(name, *header) for name, header in headers.items() if header]
    if not found:
        names = " and ".join(map(repr, required))
        raise NoHeaderError(f"{path.name} has no header row with the columns {names}.")
    if len(found) > 1:
        raise InputError(f"{found[0][0]} and {found[1][0]} both hold labels. Save each on its own.")
    name, header, columns = found[0]
    for origin, cells in tables[name]:
        if cells == header or not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise InputError(
                f"{origin} has more cells than the header. "
                "Name every column, and put quotes around a name that contains the separator."
            )
        row = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
        for wanted in required:
            if isinstance(row[wanted], workbooks.NotText):
                raise InputError(f"{origin}: the {wanted} is a date or an error. Type it as text.")
        yield origin, row


def _lines(path: Path) -> list[str]:
    return list(io.StringIO(read_text(path), newline=""))


def _csv_rows(path: Path, required: Sequence[str]) -> Rows:
    """From the header on. The separator is the one under which a header appears."""
    lines = _lines(path)
    headers = (
        (number, separator)
        for number, line in enumerate(lines[:HEADER_WITHIN_LINES])
        for separator in SEPARATORS
        if _columns(next(csv.reader([line[:10_000]], delimiter=separator), []), required, path.name)
    )
    start, separator = next(headers, (len(lines), ","))
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            texts = [c[1:] if c.startswith("'") and FORMULA.match(c) else c for c in cells]
            yield f"{path.name}, line {start + reader.line_num}", texts
    except csv.Error as error:
        raise InputError(f"{path.name}, line {start + reader.line_num}: {error}.") from error


def _find_header(rows: Rows, required: Sequence[str]) -> tuple[Sequence[str], list[str]] | None:
    """Read up to the header. Returns its cells, and the names of the columns."""
    for _, (origin, cells) in zip(range(HEADER_WITHIN_LINES), rows, strict=False):
        if columns := _columns(cells, required, origin):
            return cells, columns
    return None


def _columns(cells: Sequence[str], required: Sequence[str], origin: str) -> list[str] | None:
    headings = list(map(plain, cells))
    found = {
        wanted: [place for place, heading in enumerate(headings) if heading == wanted]
        or [place for place, heading in enumerate(headings) if heading in OTHER_HEADINGS[wanted]]
        for wanted in required
    }
    if not all(found.values()):
        return None
    columns = list(map(standard, cells))
    for wanted, places in found.items():
        if len(places) > 1:
            rivals = " and ".join(repr(cells[place]) for place in places)
            raise InputError(
                f"{origin}: the columns {rivals} could each be the {wanted}. "
                f"Call only the right one '{wanted}'."
            )
        columns[places[0]] = wanted
    for name in filter(None, columns):
        if columns.count(name) > 1:
            raise InputError(f"{origin}: two columns are called {name!r}. Rename one.")
    return columns
