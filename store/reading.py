"""Reading any source of labels, and finding the images that its rows mean."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fieldmark.store.errors import InputError
from fieldmark.store.folder import ImageFolder
from fieldmark.store.formats import coco, fiftyone, hugging_face, label_studio, tables
from fieldmark.store.formats.class_folders import read_class_folders
from fieldmark.store.formats.copies import Originals
from fieldmark.store.formats.data_set import parse_json, read_text
from fieldmark.store.matching import PathMatcher
from fieldmark.store.records import ImageFile, IncomingLabel


def read_source(
    source: Path, folder: ImageFolder, files: Sequence[ImageFile]
) -> tuple[list[IncomingLabel], list[str]]:
    """Rows with the project's own paths, and the paths in `source` that fit no image."""
    if not source.exists():
        raise InputError(f"No file or folder {source}.")
    lists = [source]
    if source.is_dir():
        lists = hugging_face.metadata_files(source) or list(source.glob(fiftyone.LABELS_FILE))
        if not lists:
            return read_class_folders(source, Originals(folder, files))
    matcher = PathMatcher((file.path for file in files), folder.root.name)
    known, unknown = [], []
    for file in lists:
        is_inside = file.name in hugging_face.METADATA and file.is_relative_to(folder.root)
        base = file.parent.relative_to(folder.root).as_posix() if is_inside else ""
        for row in _rows(file):
            if path := row.path.strip() and matcher.match(row, base):
                known.append(row._replace(path=path))
            elif row.path.strip():
                unknown.append(row.path)
    return known, unknown


def _rows(file: Path) -> list[IncomingLabel]:
    match file.suffix.lower():
        case ".jsonl":
            return hugging_face.read_json_lines(file)
        case ".json":
            return _json_rows(parse_json(read_text(file), file.name), file.name)
        case ".xls" | ".ods" | ".numbers":
            raise InputError(f"Fieldmark does not read {file.suffix}. Save it as .xlsx or CSV.")
    return tables.read_labels(file)


def _json_rows(content: Any, name: str) -> list[IncomingLabel]:
    try:
        match content:
            case list():
                return label_studio.read_tasks(content, name)
            case {"images": _, "annotations": _}:
                return coco.read_camera_traps(content, name)
            case {"labels": dict()}:
                return fiftyone.read_classification(content, name)
    except KeyError as error:
        raise InputError(f"{name} has an entry without {error}.") from error
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{name} has an entry of the wrong shape: {error}.") from error
    raise InputError(f"{name} is not from Label Studio, FiftyOne or COCO Camera Traps.")
