"""Lists of classes: a table with a header, or one name a line."""

from pathlib import Path

from fieldmark.store.formats import sheets, workbooks
from fieldmark.store.formats.data_set import plain, read_text
from fieldmark.store.formats.headers import NoHeaderError, Role
from fieldmark.store.records import ClassInfo, class_name

NAME_HEADINGS = (
    ("label",),
    ("class", "classname"),
    ("name",),
    ("category", "species", "taxon", "speciesname", "taxonname", "categoryname"),
    ("commonname", "scientificname", "classes", "labels", "names"),
)


def read_class_list(path: Path, label_column: str | None = None) -> dict[str, ClassInfo]:
    roles = {"label": Role(NAME_HEADINGS, label_column or None)}
    try:
        sheet = sheets.find_table(path, roles)
    except NoHeaderError:
        return {}
    if label_column or _has_header(path, sheet, roles["label"]):
        rows = [row for _, row in sheets.records(sheet, roles)]
    else:
        rows = [{"label": name} for name in _plain_list(path)]
    return {
        class_name(row["label"]): ClassInfo(row.get("description", ""), row.get("parent", ""))
        for row in rows
        if row["label"].strip()
    }


def _has_header(path: Path, sheet: sheets.Sheet, role: Role) -> bool:
    """Also where it is not known: then the expert is asked, and no row is taken for a name."""
    cells = sheet.top[0][1]
    if role.places(cells) or {"parent", "description"} & set(map(plain, cells)):
        return True
    # In text, a name may have a comma in it, but not every name has.
    widths = {sum(bool(cell.strip()) for cell in row) for _, row in sheet.top} - {0}
    if path.suffix.lower() in (*workbooks.SUFFIXES, ".parquet"):
        return max(widths) > 1 or path.suffix.lower() == ".parquet"
    return path.suffix.lower() != ".txt" and min(widths) > 1 and len(sheet.top) > 1


def _plain_list(path: Path) -> list[str]:
    if path.suffix.lower() not in workbooks.SUFFIXES:
        return [_unquoted(line.strip()) for line in read_text(path).splitlines()]
    filled = (list(rows) for rows in workbooks.sheets(path).values())
    return ["".join(cells) for _, cells in next(filter(None, filled))]


def _unquoted(line: str) -> str:
    """A spreadsheet saves a name that has a comma in quotes."""
    is_quoted = len(line) > 1 and line[0] == line[-1] == '"'
    return line[1:-1].replace('""', '"') if is_quoted else line
