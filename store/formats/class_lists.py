"""Lists of classes: a table with a header, or one name a line."""

import re
from pathlib import Path

from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import WORKBOOK_SUFFIXES, read_text
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import ClassInfo, class_name

NAME_HEADINGS = (
    ("label",),
    ("class", "classname"),
    ("name",),
    ("category", "species", "taxon", "speciesname", "taxonname", "categoryname"),
    ("commonname", "scientificname", "classes", "labels", "names"),
)
# A comma with a space after it may be part of a name.
BETWEEN_CELLS = re.compile(r"[\t;|]|,(?! )")


def read_class_list(path: Path, label_column: str | None = None) -> dict[str, ClassInfo]:
    roles = {"label": Role(NAME_HEADINGS, label_column or None)}
    if label_column or _is_table(path, roles["label"]):
        rows = [row for _, row in sheets.records(sheets.find_table(path, roles), roles)]
    else:
        rows = [{"label": _unquoted(line.strip())} for line in _lines(path)]
    return {
        class_name(row["label"]): ClassInfo(row.get("description", ""), row.get("parent", ""))
        for row in rows
        if row["label"].strip()
    }


def _is_table(path: Path, role: Role) -> bool:
    """Also under headings that are not known: then the expert is asked, and gets no junk."""
    if path.suffix.lower() == ".parquet":
        return True
    top = [line for line in _lines(path) if line.strip()][: sheets.HEADER_WITHIN_LINES]
    for place, line in enumerate(top):
        cells = re.split(f"[{sheets.SEPARATORS}]", line)
        # Far down a plain list, 'Species' is a class like any other.
        if role.places(cells) and (place <= 1 or len(cells) > 1):
            return True
    wide = sum(bool(BETWEEN_CELLS.search(line.strip(f"{sheets.SEPARATORS}\r"))) for line in top)
    return wide > max(len(top) / 2, 1)


def _lines(path: Path) -> list[str]:
    if path.suffix.lower() not in (*WORKBOOK_SUFFIXES, *sheets.OTHER_SPREADSHEETS):
        return read_text(path).splitlines()
    tables = ([*sheet.top, *sheet.rest] for sheet in sheets.sheets_in(path, {}))
    return ["\t".join(filter(None, cells)) for _, cells in next(filter(None, tables), [])]


def _unquoted(line: str) -> str:
    """A spreadsheet saves a name that has a comma in quotes."""
    is_quoted = len(line) > 1 and line[0] == line[-1] == '"'
    return line[1:-1].replace('""', '"') if is_quoted else line
