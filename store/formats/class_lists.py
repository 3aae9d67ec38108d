"""Lists of classes: a table with a header, or one name a line."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fieldmark.store.choices import Choices
from fieldmark.store.errors import InputError
from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import WORKBOOK_SUFFIXES, read_text
from fieldmark.store.formats.headers import Role, column_examples
from fieldmark.store.labels.classes import Classes
from fieldmark.store.records import ClassInfo, class_name, loosely
from fieldmark.store.sites import cell
from fieldmark.store.words import tallied

NAME_HEADINGS = (
    ("label",),
    ("class", "classname"),
    ("name",),
    ("category", "species", "taxon", "speciesname", "taxonname", "categoryname"),
    ("commonname", "vernacularname", "classes", "labels", "names"),
    ("scientificname",),
)
SCIENTIFIC_HEADINGS = ("scientificname", "latinname", "sciname", "scientific", "latin")
TAXON_HEADINGS = ("taxonid", "taxonkey", "gbifid", "aphiaid")
# A comma with a space after it may be part of a name.
BETWEEN_CELLS = re.compile(r"[\t;|]|,(?! )")


@dataclass
class ClassListPlan:
    listed: dict[str, ClassInfo] = field(default_factory=dict)
    """In the project's own spelling, where it has one."""
    new: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    respelled: list[str] = field(default_factory=list)

    def remarks(self) -> list[str]:
        alike = Counter(map(loosely, self.new))
        twins = [name for name in self.new if alike[loosely(name)] > 1]
        return tallied(
            {
                "New classes": self.new,
                "New, and different from each other only in letter case": twins,
                "Getting another parent, description or scientific name": self.changed,
                "Already here": self.unchanged,
                "Taken for a class that differs only in letter case": self.respelled,
            }
        )


def plan_class_list(classes: Classes, path: Path, label_column: str | None = None) -> ClassListPlan:
    """'gadwall' means the project's 'Gadwall', as a class and as a parent."""
    if not (listed := read_class_list(path, label_column)):
        raise InputError(f"{path.name} lists no classes.")
    plan, names = ClassListPlan(), _spellings(own.name for own in classes)
    parents = _spellings(own.parent for own in classes) | names
    for given, info in listed.items():
        name = names.get(given) or names.get(loosely(given), given)
        parent = parents.get(parent := info.parent.strip()) or parents.get(loosely(parent), parent)
        if name == given or name not in listed:
            plan.listed[name] = ClassInfo(*map(str.strip, info._replace(parent=parent)))
        plan.respelled += [f"{given} as {name}"] * (name != given)
    for name, info in plan.listed.items():
        if (own := classes.get(name)) is None:
            plan.new.append(name)
        elif all(text in ("", getattr(own, field)) for field, text in info._asdict().items()):
            plan.unchanged.append(name)
        else:
            plan.changed.append(name)
    return plan


def _spellings(names: Iterable[str]) -> dict[str, str]:
    """Each name under itself, and under its loose spelling."""
    exact = {name: name for name in names}
    return {loosely(name): name for name in exact} | exact


def list_choices(path: Path) -> Choices:
    """The columns that could hold the names. A plain list has none."""
    roles = {"label": Role(NAME_HEADINGS)}
    if not _is_table(path, roles["label"]):
        return {}
    return {"label_column": column_examples(sheets.find_table(path, roles).top)}


def read_class_list(path: Path, label_column: str | None = None) -> dict[str, ClassInfo]:
    roles = {"label": Role(NAME_HEADINGS, label_column or None)}
    if label_column or _is_table(path, roles["label"]):
        sheet = sheets.find_table(path, roles)
        # The names themselves may be the scientific ones.
        rows = [
            dict(zip(sheet.top[0][1], cells, strict=False)) | row
            for _, row, cells in sheets.records_with_cells(sheet, roles)
        ]
    else:
        rows = [{"label": _unquoted(line.strip())} for line in _lines(path)]
    return {
        class_name(row["label"]): ClassInfo(
            row.get("description", ""),
            row.get("parent", ""),
            cell(row, SCIENTIFIC_HEADINGS),
            cell(row, TAXON_HEADINGS),
        )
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
