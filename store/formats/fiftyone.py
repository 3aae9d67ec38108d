"""FiftyOne's image classification data set: data/ and labels.json."""

from pathlib import Path, PurePosixPath

from fieldmark.store.errors import InputError
from fieldmark.store.formats.copies import Names, place_images, safe_name
from fieldmark.store.formats.data_set import DataSet, Record, incoming, write_json
from fieldmark.store.records import IncomingLabel

LABELS_FILE = "labels.json"


def write_classification(out: Path, data: DataSet) -> None:
    names = Names()
    ids = {row.path: names.unused(safe_name(PurePosixPath(row.path).stem)) for row in data.rows}
    place_images(out, data, {path: f"data/{name}" for path, name in ids.items()})
    labels = {}
    for record in data.records():
        target = {name: record.pop(name) for name in ("label", "confidence")}
        labels[ids[record["path"]]] = target | {"attributes": record}
    write_json(out / LABELS_FILE, {"classes": data.classes, "labels": labels})


def read_classification(content: Record, name: str) -> list[IncomingLabel]:
    """Paths are the originals' where an export names them, and else ids with no extension."""
    rows, classes = [], content.get("classes") or []
    for image_id, target in content["labels"].items():
        origin, record = f"{name}, {image_id!r}", {"path": image_id}
        if isinstance(target, dict):
            record |= {**(target.get("attributes") or {})}
            target = target["label"]
        if isinstance(target, int) and classes:
            if not 0 <= target < len(classes):
                raise InputError(f"{origin}: there is no class number {target}.")
            target = classes[target]
        rows.append(incoming(record | {"label": target}, origin))
    return rows
