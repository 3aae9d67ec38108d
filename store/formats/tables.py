"""Writing tables of labels, and reading them back."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import DataSet, Record
from fieldmark.store.formats.headers import Role

PATH_HEADINGS = (
    ("path",),
    ("file", "filename", "filepath", "image", "imagepath", "imagename", "imgfilename"),
    ("relativepath",),
)
LABEL_HEADINGS = (
    ("label",),
    ("objectannotationcategory",),
    ("class", "classname", "category", "species", "taxon"),
)
SIGNED_NUMBER = re.compile(r"[+-](\d+([.,]\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def write_csv(out: Path, data: DataSet) -> None:
    write_table(out, data.header, data.records())


def write_table(path: Path, header: Sequence[str], records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow(map(_as_cell, header))
        writer.writerows(map(_as_cell, record.values()) for record in records)


def _as_cell(value: object) -> object:
    is_formula = isinstance(value, str) and sheets.FORMULA.match(value)
    return f"'{value}" if is_formula and not SIGNED_NUMBER.fullmatch(str(value)) else value


def label_roles(path_column: str | None = None, label_column: str | None = None) -> dict[str, Role]:
    return {
        "path": Role(PATH_HEADINGS, path_column or None),
        "label": Role(LABEL_HEADINGS, label_column),
    }


def read_table(
    path: Path, required: Sequence[str] = ("path", "label")
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row under the header that is not empty, by column, with its place in the file."""
    roles = {name: role for name, role in label_roles().items() if name in required}
    return sheets.records(sheets.find_table(path, roles), roles)
