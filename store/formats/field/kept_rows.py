"""The rows of another tool's table, kept with each image so that they can go back as they came."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import incoming
from fieldmark.store.formats.headers import Role
from fieldmark.store.labels.state import KEPT_ROWS
from fieldmark.store.records import IncomingLabel

Cells = dict[str, str]
# A dash for "none" or a note such as "+ calf" must go back as it is, and can run nothing.
RUNNABLE = re.compile(r"'*(=|[+\-@\t\r].*[(|!])", re.DOTALL)


class Kept(NamedTuple):
    tool: str
    table: int
    """A checksum of the table's first rows, to keep those of one table together."""
    place: int
    header: list[str]
    types: list[str]
    label_column: str | None
    lines: list[list[str]]

    @property
    def rows(self) -> list[Cells]:
        return [dict(zip(self.header, line, strict=True)) for line in self.lines]

    def beside(self, row: IncomingLabel) -> IncomingLabel:
        return row._replace(columns={**row.columns, KEPT_ROWS: json.dumps(self)})


def kept_in(cells: Mapping[str, str], tool: str) -> Kept | None:
    kept = Kept(*json.loads(cells[KEPT_ROWS])) if KEPT_ROWS in cells else None
    return kept if kept and kept.tool == tool else None


def read_rows(
    sheet: sheets.Sheet, roles: Mapping[str, Role], tool: str
) -> Iterator[tuple[IncomingLabel, Kept]]:
    """Each row as a label, and as it was written."""
    header, table = sheet.top[0][1], crc32(ascii([cells for _, cells in sheet.top[:3]]).encode())
    label = next((header[at].strip() for at in roles["label"].places(header)), None)
    named = {at: heading.strip() for at, heading in enumerate(header) if heading.strip()}
    for number, (origin, record, cells) in enumerate(sheets.records_with_cells(sheet, roles)):
        row, line = incoming(record, origin), [cells[at] if at < len(cells) else "" for at in named]
        yield row, Kept(tool, table, number, list(named.values()), [], label, [line])


def write_rows(out: Path, header: Sequence[str], rows: Sequence[Cells], *, separator: str) -> None:
    """Columns that only some rows have follow the header's own."""
    header = list(dict.fromkeys(chain(header, *rows)))
    with out.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(_harmless(header))
        writer.writerows(_harmless(row.get(name, "") for name in header) for row in rows)


def _harmless(cells: Iterable[str]) -> list[str]:
    return [f"'{text}" if RUNNABLE.match(text) else text for text in cells]
