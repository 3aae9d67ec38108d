"""Reading any source of labels, and finding the images that its rows mean."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fieldmark.store.choices import Choices
from fieldmark.store.errors import InputError
from fieldmark.store.formats import (
    coco,
    fiftyone,
    hugging_face,
    label_studio,
    label_tables,
    sheets,
    tables,
)
from fieldmark.store.formats.class_folders import read_class_folders
from fieldmark.store.formats.copies import Originals
from fieldmark.store.formats.data_set import Record, parse_json, plain, read_text
from fieldmark.store.formats.headers import column_examples
from fieldmark.store.formats.matching import PathMatcher
from fieldmark.store.images.folder import EXPORT_MANIFEST, ImageFolder
from fieldmark.store.images.folder_levels import folder_levels, level_examples
from fieldmark.store.records import ImageFile, IncomingLabel

FOLDER_HEADINGS = ("folder", "directory", "rootfolder")


def read_source(
    source: Path,
    folder: ImageFolder,
    files: Sequence[ImageFile],
    *,
    path_column: str | None = None,
    label_column: str | None = None,
) -> tuple[list[IncomingLabel], list[str]]:
    """Rows with the project's own paths, and the paths in `source` that fit no image.

    For class folders, `label_column` is the level. Where a choice is open, this raises
    ChoiceNeededError.
    """
    lists, originals = label_lists(source), Originals(folder, files)
    if not lists:
        return read_class_folders(source, originals, label_column)
    matcher = PathMatcher((file.path for file in files), folder.root.name)
    known, unknown = [], []
    for file in lists:
        beside, copies = _images_beside(file)
        with _shape_errors(file):
            rows = _rows(file, path_column, label_column)
        for row in rows:
            paths = originals.of(beside, copies[row.path], None) if row.path in copies else []
            if row.path.strip() and not paths:
                paths = [path] if (path := _match(matcher, row)) else []
                unknown += [] if paths else [row.path]
            known += [row._replace(path=path) for path in paths]
    return known, unknown


def source_choices(source: Path) -> Choices:
    """All that can be chosen for a source, also where nothing has to be."""
    lists = label_lists(source)
    if not lists:
        levels = folder_levels(ImageFolder(source).walk()[0])
        is_open = len(levels) > 1 and not (source / EXPORT_MANIFEST).exists()
        return {"label_column": level_examples(levels)} if is_open else {}
    file = lists[0]
    with _shape_errors(file):
        match file.suffix.lower() == ".json" and parse_json(read_text(file), file.name):
            case [{"data": _}, *_] as tasks:
                return label_studio.task_choices(list(tasks))
            case [{"annotation_id": _}, *_] as records:
                sheet = _as_sheet(list(records), file.name)
            case False if file.suffix.lower() != ".jsonl":
                sheet = sheets.find_table(file, tables.label_roles())
            case _:
                return {}
    return dict.fromkeys(("path_column", "label_column"), column_examples(sheet.top))


def label_lists(source: Path) -> list[Path]:
    """The files that list the labels. None for class folders."""
    if not source.exists():
        raise InputError(f"No file or folder {source}.")
    if not source.is_dir():
        return [source]
    return hugging_face.metadata_files(source) or list(source.glob(fiftyone.LABELS_FILE))


def _match(matcher: PathMatcher, row: IncomingLabel) -> str | None:
    """A column for the folder tells apart files of the same name."""
    folders = (text for name, text in row.columns.items() if plain(name) in FOLDER_HEADINGS)
    longer = (matcher.match(row._replace(path=f"{folder}/{row.path}")) for folder in folders)
    return next(filter(None, longer), None) or matcher.match(row)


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


def _rows(file: Path, path_column: str | None, label_column: str | None) -> list[IncomingLabel]:
    roles = tables.label_roles(path_column, label_column)
    match file.suffix.lower():
        case ".jsonl":
            return hugging_face.read_json_lines(file, label_column)
        case ".zip":
            raise InputError(f"Unpack {file.name} first, and import what is in it.")
        case ".json":
            content = parse_json(read_text(file), file.name)
        case _:
            return label_tables.read_labels(file, roles)
    match content:
        case [{"annotation_id": _}, *_]:
            return label_tables.labels_in(_as_sheet(content, file.name), roles)
        case list():
            return label_studio.read_tasks(content, file.name, path_column, label_column)
        case {"images": _, "annotations": _}:
            return coco.read_camera_traps(content, file.name)
        case {"labels": dict()}:
            return fiftyone.read_classification(content, file.name)
    raise InputError(f"{file.name} is not from Label Studio, FiftyOne or COCO Camera Traps.")


def _as_sheet(records: list[Record], name: str) -> sheets.Sheet:
    """Label Studio's JSON-MIN is its CSV in other clothes."""
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = (
        (f"{name}, task {number}", [_as_cell(record.get(key)) for key in header])
        for number, record in enumerate(records, start=1)
    )
    return sheets.Sheet(name, [(name, header), *sheets.sheet_of(name, rows).top], rows)


def _as_cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value)


@contextmanager
def _shape_errors(file: Path) -> Iterator[None]:
    """JSON can hold anything anywhere."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{file.name} has an entry without {error}.") from error
    except (TypeError, AttributeError, IndexError, RecursionError) as error:
        raise InputError(f"{file.name} has an entry of the wrong shape: {error}.") from error
