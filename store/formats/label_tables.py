"""Labels in tables, with the habits of the labelling tools that write them."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fieldmark.store.formats import label_studio, sheets
from fieldmark.store.formats.data_set import incoming, parse_json, plain
from fieldmark.store.formats.field import ecotaxa, timelapse
from fieldmark.store.formats.headers import Role
from fieldmark.store.records import IncomingLabel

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
    for tool in (ecotaxa, timelapse):
        if tool.is_its_table(headings):
            return list(tool.read_labels(sheet, roles, headings))
    return [incoming(record, origin) for origin, record in sheets.records(sheet, roles)]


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
