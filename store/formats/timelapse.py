"""Timelapse's CSV."""

from collections import defaultdict
from collections.abc import Mapping

from fieldmark.store.formats import sheets
from fieldmark.store.formats.data_set import incoming
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import IncomingLabel


def is_its_table(headings: Mapping[str, str]) -> bool:
    return "relativepath" in headings and bool(headings.keys() & {"file", "filename"})


def read_labels(
    sheet: sheets.Sheet, roles: Mapping[str, Role], headings: Mapping[str, str]
) -> list[IncomingLabel]:
    """The folder has a column of its own, and an image has a row for each animal in it."""
    by_path = defaultdict(list)
    for origin, record in sheets.records(sheet, roles):
        row = incoming(record, origin)
        name, folder = row.path.strip(), row.columns.get(headings["relativepath"], "")
        if folder and name and not set(name) & set("\\/"):
            is_whole = folder.replace("\\", "/").rpartition("/")[2] == name
            name = folder if is_whole else f"{folder}/{name}"
        by_path[name].append(row)
    return [_merged(path, own) for path, own in by_path.items()]


def _merged(path: str, rows: list[IncomingLabel]) -> IncomingLabel:
    labels = {row.label for row in rows} - {""}
    cells: dict[str, dict[str, None]] = defaultdict(dict)
    for name, text in (cell for row in rows for cell in row.columns.items()):
        cells[name][text] = None
    return rows[0]._replace(
        path=path,
        label=min(labels) if len(labels) == 1 else "",
        columns={name: "; ".join(texts) for name, texts in cells.items()},
        has_several=len(labels) > 1,
    )
