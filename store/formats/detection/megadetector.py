"""MegaDetector's JSON. Its categories and classifications are guesses, never labels."""

from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from fieldmark.store import images
from fieldmark.store.boxes import Box
from fieldmark.store.errors import InputError
from fieldmark.store.formats.copies import about_image
from fieldmark.store.formats.data_set import DataSet, Record, incoming, shape_errors, write_json
from fieldmark.store.formats.detection import detection_sets, outlines
from fieldmark.store.records import IncomingLabel, Prediction

CATEGORIES = {"1": "animal", "2": "person", "3": "vehicle"}
# MegaDetector turns a photo upright, but takes one that is also mirrored as it is stored.
MIRRORED = (2, 4, 5, 7)


def write_results(out: Path, data: DataSet) -> None:
    """A box without a label is a detection without classifications."""
    categories = {name: key for key, name in CATEGORIES.items()}
    classes = {name: str(number) for number, name in enumerate(sorted(data.known_classes))}
    entries = []
    for path in sorted(
        {*data.frames, *(() if data.splits else filter(data.absent_boxes, data.boxes))}
    ):
        with about_image(path):
            orientation = images.decode.orientation(data.original(path))
        rows = {row.box: row for row in data.frames.get(path, ())}
        labelled = [row.box for row in detection_sets.objects(data, path) if row.box]
        detections = []
        for box in sorted([*labelled, *data.absent_boxes(path)]):
            said, row = data.boxes[path][box], rows.get(box)
            usual = str(row.label) if row and row.label in CATEGORIES.values() else CATEGORIES["1"]
            category = categories.setdefault(said.get("category", usual), str(len(categories) + 1))
            stored = box.as_stored(orientation) if orientation in MIRRORED else box
            detections.append(
                {"category": category, "conf": float(said.get("score", 1)), "bbox": _sides(stored)}
                | (_classified(data, row, classes) | _signature(data, row) if row else {})
            )
        whole = _signature(data, rows[None]) if None in rows else {}
        entries.append({"file": path, "detections": detections} | whole)
    info = {
        "format_version": "1.4",
        "classifier": f"Fieldmark {version('fieldmark')}",
        "classification_completion_time": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S}",
    }
    write_json(
        out,
        {
            "info": info,
            "detection_categories": {key: name for name, key in categories.items()},
            "classification_categories": {key: name for name, key in classes.items()},
            "images": entries,
        },
    )


def _sides(box: Box) -> list[float]:
    return [round(side, 6) + 0.0 for side in box]


def _classified(data: DataSet, row: Prediction, classes: dict[str, str]) -> Record:
    own = {str(row.label): 1.0 if row.confidence is None else round(row.confidence, 4)}
    chances = own | {**(data.soft_labels or {}).get(row.item, {})} | own
    return {"classifications": [[classes[name], chance] for name, chance in chances.items()]}


def _signature(data: DataSet, row: Prediction) -> Record:
    """Apart from the classifications, which another classifier may write over."""
    said = {name: getattr(row, name) for name in ("label", "source", "annotator", "labelled_at")}
    return {name: text for name, text in said.items() if text} | (
        {"split": data.splits[row.item]} if data.splits else {}
    )


def read_results(content: Record, name: str) -> list[IncomingLabel]:
    categories, rows = content.get("detection_categories") or CATEGORIES, []
    for number, image in enumerate(content["images"], start=1):
        with shape_errors(origin := f"{name}, image {number}"):
            rows.append(_row(image["file"], image, origin))
            for place, found in enumerate(image.get("detections") or (), start=1):
                row = _row(image["file"], found, f"{origin}, detection {place}")
                if not isinstance(category := categories.get(str(found["category"])), str):
                    raise InputError(f"{row.origin}: there is no category {found['category']!r}.")
                given = outlines.outline(found["bbox"], row.origin)._replace(stored_for=MIRRORED)
                said = outlines.detection(found["conf"], category, row.origin)
                rows.append(row._replace(outline=given, detection=said))
    return rows


def _row(path: str, entry: Record, origin: str) -> IncomingLabel:
    """Only an export of Fieldmark's says who gave a label."""
    is_signed = "label" in entry and "source" in entry
    said = {k: entry[k] for k in ("label", "source")} if is_signed else {"source": "predicted"}
    return incoming({"path": path} | said, origin)._replace(has_source=False)
