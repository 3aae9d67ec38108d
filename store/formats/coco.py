"""COCO Camera Traps JSON."""

from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import DataSet, Record, incoming, write_json
from fieldmark.store.records import IncomingLabel

EMPTY = "empty"
OF_THE_LABEL = ("source", "confidence", "annotator", "labelled_at", "soft_labels", "maybe_new")


def write_camera_traps(out: Path, data: DataSet) -> None:
    # Category 0 is kept for pictures with no animal.
    names = [EMPTY, *(name for name in data.classes if name != EMPTY)]
    numbers = {name: number for number, name in enumerate(names)}
    images, annotations = [], []
    for record in data.records():
        path, label = record.pop("path"), record.pop("label")
        about_label = {name: record.pop(name) for name in OF_THE_LABEL if name in record}
        if taken := record.pop("taken", None):
            record.setdefault("datetime", taken.replace("T", " "))
        if "id" in record:
            record["id (imported)"] = record["id"]
        images.append({k: v for k, v in record.items() if v} | {"id": path, "file_name": path})
        annotations.append(
            {"id": path, "image_id": path, "category_id": numbers[label]} | about_label
        )
    today = datetime.now(UTC).date().isoformat()
    info = {"version": "1.0", "description": "Labelled with Fieldmark", "date_created": today}
    categories = [{"id": number, "name": name} for name, number in numbers.items()]
    write_json(
        out, {"info": info, "images": images, "categories": categories, "annotations": annotations}
    )


def read_camera_traps(content: Record, name: str) -> list[IncomingLabel]:
    categories, images = (
        _by_id(content[part], f"{name}, {part}") for part in ("categories", "images")
    )
    said = defaultdict(list)
    for number, annotation in enumerate(content["annotations"], start=1):
        key, category = str(annotation["image_id"]), str(annotation["category_id"])
        if key not in images or (category not in categories and category != "0"):
            raise InputError(f"{name}, annotation {number} names an unlisted image or category.")
        label = categories[category]["name"] if category in categories else EMPTY
        said[key].append(
            {"label": label} | {k: annotation[k] for k in annotation.keys() & {"source"}}
        )
    rows = []
    for key, image in images.items():
        record = {k: v for k, v in image.items() if k not in ("id", "file_name", "width", "height")}
        record |= {"path": image["file_name"]} | (said[key][0] if said[key] else {})
        row = incoming(record, f"{name}, image {key!r}")
        has_several = len({annotation["label"] for annotation in said[key]}) > 1
        rows.append(row._replace(label="", has_several=True) if has_several else row)
    return rows


def _by_id(entries: list[Record], origin: str) -> dict[str, Record]:
    found: dict[str, Record] = {}
    for entry in entries:
        if found.setdefault(str(entry["id"]), entry) != entry:
            raise InputError(f"{origin}: two have the id {entry['id']!r}.")
    return found
