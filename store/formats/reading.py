"""Reading any source of labels, and finding the images that its rows mean."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from fieldmark.store.choices import Choices
from fieldmark.store.errors import InputError
from fieldmark.store.formats import (
    fiftyone,
    hugging_face,
    label_studio,
    label_tables,
    sheets,
    tables,
)
from fieldmark.store.formats.class_folders import read_class_folders
from fieldmark.store.formats.copies import Originals
from fieldmark.store.formats.data_set import Record, parse_json, plain, read_text, shape_errors
from fieldmark.store.formats.detection import box_columns, coco, megadetector, yolo
from fieldmark.store.formats.detection.label_files import (
    LabelFiles,
    find_label_files,
    frame_name,
    read_label_files,
)
from fieldmark.store.formats.headers import column_examples
from fieldmark.store.formats.matching import PathMatcher
from fieldmark.store.images.folder import EXPORT_MANIFEST, ImageFolder
from fieldmark.store.images.folder_levels import folder_levels, level_examples
from fieldmark.store.records import ImageFile, IncomingLabel

FOLDER_HEADINGS = ("folder", "directory", "rootfolder")

Copies = Mapping[str, ImageFile]
"""The images that a data set brings, by the name that its labels use for them."""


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
    lists, finder = label_lists(source), _Finder(folder, files)
    if found := _label_files(source, lists, label_column, folder.root):
        beside = ImageFolder(found.root)
        finder.add(read_label_files(found), beside, _copies(beside, frame_name))
    elif not lists:
        return read_class_folders(source, finder.originals, label_column)
    for file in [] if found else lists:
        with shape_errors(file.name):
            rows = _rows(file, path_column, label_column)
        finder.add(rows, *_images_beside(file, rows, folder, files))
    if label_column == "":
        return [row._replace(label="") for row in finder.known], finder.unknown
    return finder.known, finder.unknown


class _Finder:
    """Gives rows the project's own paths: by the content of a copy, or else by name."""

    def __init__(self, folder: ImageFolder, files: Sequence[ImageFile]) -> None:
        self.originals = Originals(folder, files)
        self._matcher = PathMatcher((file.path for file in files), folder.root.name)
        self.known: list[IncomingLabel] = []
        self.unknown: list[str] = []

    def add(self, rows: list[IncomingLabel], beside: ImageFolder, copies: Copies) -> None:
        found = dict[tuple[str, ...], list[str]]()
        for row in (row for row in rows if row.path.strip()):
            # A column for the folder tells apart files of the same name.
            folders = (text for name, text in row.columns.items() if plain(name) in FOLDER_HEADINGS)
            names = (*(f"{folder}/{row.path}" for folder in folders), row.path, *row.other_paths)
            if names not in found:
                copy, listed = copies.get(row.path), next(iter(row.other_paths), None)
                paths = self.originals.of(beside, copy, listed) if copy else []
                found[names] = paths or self._named(row, names)
                self.unknown += [] if found[names] else [row.path]
            self.known += [row._replace(path=path) for path in found[names]]

    def _named(self, row: IncomingLabel, names: Sequence[str]) -> list[str]:
        paths = (self._matcher.match(row._replace(path=name)) for name in names)
        return list(islice(filter(None, paths), 1))


def source_choices(source: Path) -> Choices:
    """All that can be chosen for a source, also where nothing has to be."""
    lists = label_lists(source)
    if (source.is_file() and yolo.is_legend(source)) or _label_files(source, lists):
        return {}
    if not lists:
        levels = folder_levels(ImageFolder(source).walk()[0])
        is_open = len(levels) > 1 and not (source / EXPORT_MANIFEST).exists()
        return {"label_column": level_examples(levels)} if is_open else {}
    file = lists[0]
    with shape_errors(file.name):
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
    """The files that list the labels. None for class folders, YOLO and Pascal VOC."""
    if not source.exists():
        raise InputError(f"No file or folder {source}.")
    if not source.is_dir():
        return [source]
    return (
        hugging_face.metadata_files(source)
        or list(source.glob(fiftyone.LABELS_FILE))
        or sorted(file for pattern in coco.IN_A_FOLDER for file in source.glob(pattern))
    )


def _label_files(
    source: Path, lists: list[Path], level: str | None = None, images: Path | None = None
) -> LabelFiles | None:
    """A chosen level asks for a folder's class folders, whatever else is in it."""
    return None if source.is_dir() and (lists or level) else find_label_files(source, images)


def _images_beside(
    file: Path, rows: list[IncomingLabel], folder: ImageFolder, files: Sequence[ImageFile]
) -> tuple[ImageFolder, Copies]:
    if file.name == fiftyone.LABELS_FILE and (file.parent / "data").is_dir():
        beside = ImageFolder(file.parent / "data")
        return beside, _copies(beside, lambda path: path.rpartition(".")[0])
    beside = ImageFolder(file.parent)
    if file.name in (*hugging_face.METADATA, coco.IN_A_FOLDER[0]):
        return beside, _copies(beside, str)
    if folder.root in file.parent.parents and any(row.outline for row in rows):
        # A detector that ran on one of the project's subfolders gives paths from there.
        within = file.parent.relative_to(folder.root).as_posix() + "/"
        own = {f.path.removeprefix(within): f for f in files if f.path.startswith(within)}
        named = {row.path: row.path.replace("\\", "/") for row in rows}
        if len(own.keys() & named.values()) >= len({f.path for f in files} & {*named.values()}):
            return folder, {name: own[path] for name, path in named.items() if path in own}
    return beside, {}


def _copies(beside: ImageFolder, name_of: Callable[[str], str]) -> Copies:
    found, problems = beside.walk()
    names = [name_of(copy.path) for copy in found]
    counts, pairs = Counter(names), zip(names, found, strict=True)
    return {name: copy for name, copy in pairs if counts[name] == 1 and copy.path not in problems}


def _rows(file: Path, path_column: str | None, label_column: str | None) -> list[IncomingLabel]:
    is_json = file.suffix.lower() == ".json"
    content: Any = parse_json(read_text(file), file.name) if is_json else None
    match content:
        case {"images": _, "annotations": _}:
            return coco.read_coco(content, file.name)
        case [{"image_id": _, "bbox": _}, *_]:
            return coco.read_results(content, file.name)
        case {"images": [{"file": _}, *_]} | {"detection_categories": _}:
            return megadetector.read_results(content, file.name)
    return box_columns.with_boxes(_table_rows(file, content, path_column, label_column))


def _table_rows(
    file: Path, content: Any, path_column: str | None, label_column: str | None
) -> list[IncomingLabel]:
    """Of the formats in which a box is four more columns."""
    roles = tables.label_roles(path_column, label_column)
    match file.suffix.lower(), content:
        case ".jsonl", _:
            return hugging_face.read_json_lines(file, label_column)
        case ".zip", _:
            raise InputError(f"Unpack {file.name} first, and import what is in it.")
        case ".json", [{"annotation_id": _}, *_]:
            return label_tables.labels_in(_as_sheet(content, file.name), roles)
        case ".json", list():
            return label_studio.read_tasks(content, file.name, path_column, label_column)
        case ".json", {"labels": dict()}:
            return fiftyone.read_classification(content, file.name)
        case ".json", _:
            raise InputError(
                f"{file.name} is not from Label Studio, FiftyOne, COCO or MegaDetector."
            )
    return label_tables.read_labels(file, roles)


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
