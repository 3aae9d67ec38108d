"""COCO JSON for boxes, and COCO Camera Traps for whole images."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from fieldmark.store import images
from fieldmark.store.errors import InputError
from fieldmark.store.formats.copies import about_image
from fieldmark.store.formats.data_set import (
    IMPORTED,
    DataSet,
    Record,
    incoming,
    shape_errors,
    write_json,
)
from fieldmark.store.formats.detection import detection_sets, outlines
from fieldmark.store.records import IncomingLabel

EMPTY = "empty"
OF_THE_LABEL = ("source", "confidence", "annotator", "labelled_at", "soft_labels", "maybe_new")
OF_THE_FILE = ("id", "file_name", "width", "height")
# An export lists under this key what it worked out itself, which is no column to import.
DERIVED = "derived_fields"
DERIVABLE = ("datetime", "seq_id", "frame_num", "seq_num_frames", "split")
IN_A_FOLDER = ("_annotations.coco.json", "*/_annotations.coco.json", "annotations/instances_*.json")


def omitted(data: DataSet) -> detection_sets.Omitted:
    return detection_sets.incomplete(data) if data.boxes else {}


def write_coco(out: Path, data: DataSet) -> None:
    info = {
        "version": "1.0",
        "description": "Labelled with Fieldmark",
        "date_created": datetime.now(UTC).date().isoformat(),
        DERIVED: [name for name in DERIVABLE if name not in data.extra_headings.values()],
    }
    write_json(out, {"info": info} | (_detections(data) if data.boxes else _camera_traps(data)))


def _camera_traps(data: DataSet) -> Record:
    # Category 0 is kept for pictures with no animal.
    names = [EMPTY, *(name for name in data.classes if name != EMPTY)]
    numbers = {name: number for number, name in enumerate(names)}
    entries = [entry | {"id": path, "file_name": path} for path, entry in _frames(data)]
    annotations = [
        {"id": record["path"], "image_id": record["path"], "category_id": numbers[record["label"]]}
        | _about_label(record)
        for record in data.records()
    ]
    return {"images": entries, "categories": _categories(numbers), "annotations": annotations}


def _detections(data: DataSet) -> Record:
    """An annotation's id is the number of its row, by which its embedding is found."""
    numbers = {name: n for n, name in enumerate(detection_sets.object_classes(data), start=1)}
    entries, annotations = dict[str, Record](), []
    for number, (path, entry) in enumerate(_frames(data), start=1):
        with about_image(path):
            size = images.decode.upright_size(data.original(path))
        entries[path] = entry | dict(zip(OF_THE_FILE, (number, path, *size), strict=True))
    for number, (row, record) in enumerate(zip(data.rows, data.records(), strict=True), start=1):
        entry = entries[row.path]
        if row.box is None:
            entry |= {"label": row.label} | _about_label(record)
        elif not data.is_nothing(row.label):
            scale = (entry["width"], entry["height"]) * 2
            sides = [round(share * pixels, 2) for share, pixels in zip(row.box, scale, strict=True)]
            annotations.append(
                {"id": number, "image_id": entry["id"], "category_id": numbers[record["label"]]}
                | {"bbox": sides, "area": round(sides[2] * sides[3], 2), "iscrowd": 0}
                | _about_label(record)
                | ({"attributes": own} if (own := data.columns.get(row.item)) else {})
            )
    categories = _categories(numbers)
    return {"images": list(entries.values()), "categories": categories, "annotations": annotations}


def _frames(data: DataSet) -> Iterator[tuple[str, Record]]:
    """Each path, with what is known of the frame apart from its file and its label."""
    bursts, sequences = defaultdict(list), {}
    for path in sorted(data.bursts, key=lambda path: (data.files[path].taken or "", path)):
        bursts[data.bursts[path]].append(path)
    for burst, paths in bursts.items():
        for number, path in enumerate(paths):
            sequences[path] = {"seq_id": burst, "frame_num": number, "seq_num_frames": len(paths)}
    for path, (first, *_) in data.frames.items():
        taken = path in data.files and data.files[path].taken
        derived = {
            "datetime": taken and taken.replace("T", " "),
            "split": data.splits.get(first.item),
        }
        cells = {data.extra_headings[n]: text for n, text in data.columns.get(path, {}).items()}
        clashing = OF_THE_FILE if data.boxes else ("id",)
        yield (
            path,
            {name: text for name, text in derived.items() if text}
            | sequences.get(path, {})
            | {name + IMPORTED * (name in clashing): text for name, text in cells.items()},
        )


def _about_label(record: Record) -> Record:
    return {name: record[name] for name in OF_THE_LABEL if name in record}


def _categories(numbers: dict[str, int]) -> list[Record]:
    return [{"id": number, "name": name} for name, number in numbers.items()]


def read_coco(content: Record, name: str) -> list[IncomingLabel]:
    categories = _by_id(content.get("categories") or [], f"{name}, categories")
    entries, info = _by_id(content["images"], f"{name}, images"), content.get("info")
    passed_over = {*OF_THE_FILE, *(info.get(DERIVED, ()) if isinstance(info, dict) else ())}
    said, boxes = defaultdict(list), []
    for number, annotation in enumerate(content["annotations"], start=1):
        with shape_errors(origin := f"{name}, annotation {number}"):
            key, sides = str(annotation["image_id"]), _sides(annotation, origin)
            category = annotation.get("category_id") if sides else annotation["category_id"]
            is_listed = str(category) in categories or (sides and not categories)
            if key not in entries or not (is_listed or category in (None, 0, "0")):
                raise InputError(f"{origin} names an unlisted image or category.")
            unnamed = "" if sides or category is None else EMPTY
            label = categories[str(category)]["name"] if str(category) in categories else unnamed
            if sides:
                boxes.append(_box(annotation, sides, entries[key], label, origin))
            else:
                is_guess = _score(annotation) is not None
                source = {"source": "predicted"} if is_guess else {}
                source |= {k: annotation[k] for k in annotation.keys() & {"source"}}
                said[key].append({"label": label} | source)
    given = [row.outline for row in boxes if row.outline and row.outline.in_pixels]
    if given and all(max(own[:4]) <= 1 and min(own[2:4]) < 1 for own in given):
        raise InputError(
            f"{boxes[0].origin}: COCO's boxes are in pixels, but these are all shares."
        )
    rows = []
    for key, image in entries.items():
        record = {k: v for k, v in image.items() if k not in passed_over}
        record |= {"path": image["file_name"]} | (said[key][0] if said[key] else {})
        row = incoming(record, f"{name}, image {key!r}")
        has_several = len({annotation["label"] for annotation in said[key]}) > 1
        rows.append(row._replace(label="", has_several=True) if has_several else row)
    return rows + boxes


def read_results(found: list[Record], name: str) -> list[IncomingLabel]:
    """A detector's bare list of annotations."""
    rows = []
    for number, annotation in enumerate(found, start=1):
        with shape_errors(origin := f"{name}, detection {number}"):
            if not isinstance(path := annotation.get("file_name", annotation["image_id"]), str):
                raise InputError(
                    f"{origin} gives its image only as the number {path}. Make this list the "
                    "'annotations' of the COCO file that lists the images, and import that."
                )
            label = str(annotation.get("category_id", ""))
            row = _box(annotation, annotation["bbox"], {"file_name": path}, label, origin)
            rows.append(row if row.detection else row._replace(label=""))
    return rows


def _sides(annotation: Record, origin: str) -> Any:
    if sides := annotation.get("bbox") or annotation.get("bbox_relative"):
        return sides
    shapes = annotation.get("segmentation")
    points = [point for shape in shapes for point in shape] if isinstance(shapes, list) else []
    return points[1:] and outlines.around([outlines.number(point, origin) for point in points])


def _score(annotation: Record) -> Any:
    """Beside a source, `confidence` is an export's own."""
    names = outlines.SCORES[:2] if "source" in annotation else outlines.SCORES
    return next((annotation[name] for name in names if annotation.get(name) is not None), None)


def _box(annotation: Record, sides: Any, image: Record, label: str, origin: str) -> IncomingLabel:
    own = {"source": annotation["source"]} if "source" in annotation else {}
    cells = annotation.get("attributes", {}) if own else {}
    row = incoming(cells | own | {"path": image["file_name"], "label": label}, origin)
    in_pixels = sides is not annotation.get("bbox_relative")
    size = outlines.declared_size(image.get("width"), image.get("height"), origin)
    given = outlines.outline(sides, origin, in_pixels=in_pixels, size=size)
    row, score = row._replace(outline=given, has_source=False), _score(annotation)
    return row if score is None else outlines.detected(row, score)


def _by_id(entries: list[Record], origin: str) -> dict[str, Record]:
    found: dict[str, Record] = {}
    for entry in entries:
        if found.setdefault(str(entry["id"]), entry) != entry:
            raise InputError(f"{origin}: two have the id {entry['id']!r}.")
    return found
