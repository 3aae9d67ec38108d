"""Labels in tables, with the habits of the labelling tools that write them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from fieldmark.store.formats import label_studio, sheets
from fieldmark.store.formats.data_set import incoming, parse_json, plain
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import IncomingLabel

ECOTAXA_STATUS = "objectannotationstatus"
ECOTAXA_TYPES = ("[t]", "[f]")
LABEL_STUDIO_MARKS = {"annotationid", "leadtime"}
# About one annotator's work, not about the image.
LABEL_STUDIO_OWN = (
    *("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time"),
    *("agreement", "history"),
)


def read_labels(path: Path, roles: Mapping[str, Role]) -> list[IncomingLabel]:
    """The rows of a table, with paths as written."""
    return labels_in(sheets.find_table(path, roles), roles)


def labels_in(sheet: sheets.Sheet, roles: Mapping[str, Role]) -> list[IncomingLabel]:
    headings = {plain(cell): cell.strip() for cell in sheet.top[0][1]}
    if headings.keys() >= LABEL_STUDIO_MARKS:
        return list(_from_label_studio(sheet, roles))
    if any(heading.startswith("objectannotation") for heading in headings):
        return list(_from_ecotaxa(sheet, roles, headings.get(ECOTAXA_STATUS)))
    rows = (incoming(record, origin) for origin, record in sheets.records(sheet, roles))
    if "relativepath" in headings and headings.keys() & {"file", "filename"}:
        return _from_timelapse(rows, headings["relativepath"])
    return list(rows)


def _from_ecotaxa(
    sheet: sheets.Sheet, roles: Mapping[str, Role], status: str | None
) -> Iterator[IncomingLabel]:
    """Only what a person has validated is a label."""
    # An export without images names only the objects, after which their files are called.
    path = roles["path"]._replace(usual=[*roles["path"].usual, ("objectid",)])
    for origin, record in sheets.records(sheet, {**roles, "path": path}):
        if (row := incoming(record, origin)).path.strip().lower() in ECOTAXA_TYPES:
            continue
        match row.columns.get(status, "").lower() if status else "validated":
            case "validated" | "v":
                yield row
            case "predicted" | "p":
                yield row._replace(source="predicted")
            case _:
                yield row._replace(label="")


def _from_timelapse(rows: Iterator[IncomingLabel], folder_column: str) -> list[IncomingLabel]:
    """The folder has a column of its own, and an image has a row for each animal in it."""
    by_path = defaultdict(list)
    for row in rows:
        name, folder = row.path.strip(), row.columns.get(folder_column, "")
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


def _from_label_studio(sheet: sheets.Sheet, roles: Mapping[str, Role]) -> Iterator[IncomingLabel]:
    """Its CSV and JSON-MIN. The templates call the answer 'choice', or 'taxonomy'."""
    label = roles["label"]._replace(usual=[("choice", "taxonomy"), *roles["label"].usual])
    for origin, record in sheets.records(sheet, {**roles, "label": label}):
        if record["label"].startswith(("{", "[{")):
            values = parse_json(record["label"], origin)
            values = values if isinstance(values, list) else [values]
            names = [name for value in values for name in label_studio.chosen_in(value)]
            record["label"] = next(iter(label_studio.only_choice(names, origin)), "")
        yield incoming({k: v for k, v in record.items() if k not in LABEL_STUDIO_OWN}, origin)
