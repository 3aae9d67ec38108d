"""Reading any source of labels, and finding the images that its rows mean."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fieldmark.store.errors import InputError
from fieldmark.store.formats import coco, fiftyone, hugging_face, label_studio, tables
from fieldmark.store.formats.class_folders import read_class_folders
from fieldmark.store.formats.copies import Originals
from fieldmark.store.formats.data_set import parse_json, read_text
from fieldmark.store.formats.matching import PathMatcher
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.records import ImageFile, IncomingLabel


def read_source(
    source: Path, folder: ImageFolder, files: Sequence[ImageFile]
) -> tuple[list[IncomingLabel], list[str]]:
    """Rows with the project's own paths, and the paths in `source` that fit no image."""
    if not source.exists():
        raise InputError(f"No file or folder {source}.")
    lists, originals = [source], Originals(folder, files)
    if source.is_dir():
        lists = hugging_face.metadata_files(source) or list(source.glob(fiftyone.LABELS_FILE))
        if not lists:
            return read_class_folders(source, originals)
    matcher = PathMatcher((file.path for file in files), folder.root.name)
    known, unknown = [], []
    for file in lists:
        beside, copies = _images_beside(file)
        for row in _rows(file):
            paths = originals.of(beside, copies[row.path], None) if row.path in copies else []
            if row.path.strip() and not paths:
                paths = [path] if (path := matcher.match(row)) else []
                unknown += [] if paths else [row.path]
            known += [row._replace(path=path) for path in paths]
    return known, unknown


def _images_beside(file: Path) -> tuple[ImageFolder, dict[str, ImageFile]]:
    """The images that a data set brings, by the name that its list uses for them."""
    is_fiftyone = file.name == fiftyone.LABELS_FILE and (file.parent / "data").is_dir()
    beside = ImageFolder(file.parent / "data" if is_fiftyone else file.parent)
    found, problems = (
        beside.walk() if is_fiftyone or file.name in hugging_face.METADATA else ([], {})
    )
    names = [copy.path.rpartition(".")[0] if is_fiftyone else copy.path for copy in found]
    counts = Counter(names)
    pairs = zip(names, found, strict=True)
    return beside, {n: copy for n, copy in pairs if counts[n] == 1 and copy.path not in problems}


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
