"""The rows of CSV, TSV, xlsx and Parquet files, as people really save them."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from fieldmark.store import formats
from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import WORKBOOK_SUFFIXES, NotText, read_text
from fieldmark.store.formats.headers import NoHeaderError, Role, Row, ask_for_columns, column_names
from fieldmark.store.images.folder import IMAGE_SUFFIXES

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 50
# Spreadsheets run a cell that starts like this; a leading apostrophe keeps it text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
IMAGE_NAME = re.compile(rf"(?i)({'|'.join(map(re.escape, IMAGE_SUFFIXES))})\b")
OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")


class Sheet(NamedTuple):
    name: str
    top: list[Row]
    """The rows in which a header is looked for."""
    rest: Iterator[Row]


def records(sheet: Sheet, roles: Mapping[str, Role]) -> Iterator[tuple[str, dict[str, str]]]:
    """The rows of a sheet that starts at its header. Empty cells at a row's end may be absent."""
    return ((origin, record) for origin, record, _ in records_with_cells(sheet, roles))


def records_with_cells(
    sheet: Sheet, roles: Mapping[str, Role]
) -> Iterator[tuple[str, dict[str, str], Sequence[str]]]:
    header = sheet.top[0][1]
    first = next(iter(roles))
    if any(not r.places(header) for name, r in roles.items() if r.chosen or name == first):
        raise ask_for_columns(sheet.top, roles)
    columns = column_names(sheet.top, roles)
    for origin, cells in chain(sheet.top, sheet.rest):
        if cells == header or not any(cell.strip() for cell in cells):
            continue
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise InputError(
                f"{origin} has more cells than the header. "
                "Name every column, and put quotes around a name that contains the separator."
            )
        row = dict.fromkeys(roles, "") | dict(zip(columns, cells, strict=False))
        for name in roles:
            if isinstance(row[name], NotText):
                raise InputError(f"{origin}: the {name} is a date or an error. Type it as text.")
        yield origin, row, cells


def find_table(path: Path, roles: Mapping[str, Role]) -> Sheet:
    """From the row on that is most like a header: it has the most roles, or else the most cells."""
    found = [
        (rank, sheet._replace(top=sheet.top[start:]))
        for sheet in sheets_in(path, roles)
        for start, rank in [_likeliest_header([cells for _, cells in sheet.top], roles)]
        if any(rank)
    ]
    if not found:
        raise NoHeaderError(f"{path.name} has no header row to name its columns. Add one.")
    rank, best = max(found, key=lambda pair: pair[0])
    equals = [sheet.name for other, sheet in found if other[0] == rank[0] > 0]
    if len(equals) > 1:
        raise InputError(f"{equals[0]} and {equals[1]} both hold labels. Save each on its own.")
    return best


def sheets_in(path: Path, roles: Mapping[str, Role]) -> list[Sheet]:
    suffix = path.suffix.lower()
    if suffix in OTHER_SPREADSHEETS:
        raise InputError(f"Fieldmark does not read {path.suffix}. Save it as .xlsx or CSV.")
    if suffix in WORKBOOK_SUFFIXES:
        found = formats.workbooks.sheets(path)
    else:
        found = {
            path.name: formats.parquet.rows(path)
            if suffix == ".parquet"
            else _csv_rows(path, roles)
        }
    return [sheet_of(name, rows) for name, rows in found.items()]


def sheet_of(name: str, rows: Iterator[Row]) -> Sheet:
    return Sheet(name, list(islice(rows, HEADER_WITHIN_LINES)), rows)


def _likeliest_header(
    rows: Sequence[Sequence[str]], roles: Mapping[str, Role]
) -> tuple[int, tuple[int, int]]:
    """Its place, and its rank: how many roles it has, and how many headings."""
    best, is_below_images = (0, (0, 0)), False
    for place, cells in enumerate(rows):
        known = sum(bool(role.places(cells)) for role in roles.values())
        filled = sum(bool(cell.strip()) for cell in cells)
        if known == len(roles):
            return place, (known, filled)
        is_below_images |= any(map(IMAGE_NAME.search, cells))
        if not is_below_images and (known, filled) > best[1]:
            best = place, (known, filled)
    return best


def _csv_rows(path: Path, roles: Mapping[str, Role]) -> Iterator[Row]:
    """From the header on. The separator is the one under which a header stands out most."""
    lines = list(io.StringIO(read_text(path), newline=""))
    (start, _), separator = max(
        (
            (
                _likeliest_header(
                    [_cells(line, mark) for line in lines[:HEADER_WITHIN_LINES]], roles
                ),
                mark,
            )
            for mark in SEPARATORS
        ),
        key=lambda found: found[0][1],
    )
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            texts = [c[1:] if c.startswith("'") and FORMULA.match(c) else c for c in cells]
            yield f"{path.name}, line {start + reader.line_num}", texts
    except csv.Error as error:
        raise InputError(f"{path.name}, line {start + reader.line_num}: {error}.") from error


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
    return []
