"""FiftyOne's image classification data set: data/ and labels.json."""

from pathlib import Path

from fieldmark.store.errors import InputError
from fieldmark.store.formats.copies import Names, item_stems, place_images
from fieldmark.store.formats.data_set import DataSet, Record, incoming, write_json
from fieldmark.store.records import IncomingLabel

LABELS_FILE = "labels.json"


def write_classification(out: Path, data: DataSet) -> None:
    names = Names()
    ids = {item: names.unused(stem) for item, stem, _ in item_stems(data)}
    place_images(out, data, {item: f"data/{name}" for item, name in ids.items()})
    labels = {}
    for name, record in zip(ids.values(), data.records(), strict=True):
        target = {key: record.pop(key) for key in ("label", "confidence")}
        labels[name] = target | {"attributes": record}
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
