"""Data sets laid out as one folder for each class."""

import re
import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from fieldmark.store import tables
from fieldmark.store.errors import InputError
from fieldmark.store.folder import EXPORT_MANIFEST, SYSTEM_FOLDERS, ImageFolder
from fieldmark.store.records import ImageFile, IncomingLabel, Prediction, loosely

SPLITS = {"train", "val", "valid", "validation", "test"}
UNSAFE_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
MAX_NAME_BYTES = 200


def write_class_folders(out: Path, images: Sequence[tuple[Prediction, Path]]) -> None:
    """Copy each image into its class's folder, beside a manifest of the true names."""
    out.mkdir()
    taken = {loosely(EXPORT_MANIFEST)}
    labels = sorted({str(prediction.label) for prediction, _ in images})
    # Names that need no change go first, so that they keep their spelling.
    labels.sort(key=lambda label: _safe(label) != label)
    folders = {label: _unused(_safe(label), "", taken) for label in labels}
    for name in folders.values():
        (out / name).mkdir()
    rows = []
    for prediction, original in images:
        path = PurePosixPath(prediction.path)
        copy = _unused(f"{folders[str(prediction.label)]}/{_safe(path.stem)}", path.suffix, taken)
        shutil.copyfile(original, out / copy)
        rows.append([*tables.as_row(prediction), copy])
    tables.write_table(out / EXPORT_MANIFEST, [*tables.COLUMNS, "copy"], rows)


def _safe(name: str) -> str:
    name = UNSAFE_CHARACTERS.sub("_", name.encode()[:MAX_NAME_BYTES].decode(errors="ignore"))
    return f"_{name}" if WINDOWS_DEVICE.match(name) or name in SYSTEM_FOLDERS else name


def _unused(stem: str, suffix: str, taken: set[str]) -> str:
    name, number = stem + suffix, 1
    while loosely(name) in taken:
        number += 1
        name = f"{stem} ({number}){suffix}"
    taken.add(loosely(name))
    return name


def folder_labels(files: Sequence[ImageFile]) -> dict[str, str]:
    """Each file's class by path: its top folder, or the one below train, val or test."""
    nested = {file.path: file.path.split("/") for file in files if "/" in file.path}
    is_split = all(len(parts) > 2 and parts[0].lower() in SPLITS for parts in nested.values())
    return {path: parts[is_split] for path, parts in nested.items()}


def read_class_folders(
    source: Path, folder: ImageFolder, own_files: Sequence[ImageFile]
) -> tuple[list[IncomingLabel], list[str]]:
    """Labels for the project's images, and the paths in `source` that are none of them."""
    copies = ImageFolder(source)
    files, problems = copies.walk()
    labels = folder_labels(files)
    if not labels:
        raise InputError(f"{source} has no class folders with images in them.")
    listed = _manifest(source)
    true_names = {copy.split("/")[0]: row.label for copy, row in listed.items()}
    originals = _Originals(folder, own_files)
    rows, unknown = [], []
    for file in files:
        if file.path not in labels or file.path in problems:
            continue
        row = listed.get(file.path)
        paths = originals.of(copies, file, row.path if row else None)
        if row is None:
            # Somebody moved or added this file, so its folder is their word on it.
            label = true_names.get(labels[file.path], labels[file.path])
            row = IncomingLabel("", label, "imported", file.path)
        rows += [row._replace(path=path) for path in paths]
        if not paths:
            unknown.append(file.path)
    return rows, unknown


def _manifest(source: Path) -> dict[str, IncomingLabel]:
    if not (source / EXPORT_MANIFEST).exists():
        return {}
    rows = tables.read_table(source / EXPORT_MANIFEST)
    return {row.get("copy", ""): tables.as_incoming(row, origin) for origin, row in rows}


class _Originals:
    """Finds the project's images by content, since copies are often renamed."""

    def __init__(self, folder: ImageFolder, files: Sequence[ImageFile]) -> None:
        self._folder = folder
        self._by_place = {folder.locate(file): file.path for file in files}
        self._unhashed_by_size = defaultdict(list)
        self._by_hash: dict[str | None, list[str]] = defaultdict(list)
        for file in files:
            self._unhashed_by_size[file.size].append(file)

    def of(self, copies: ImageFolder, copy: ImageFile, listed_path: str | None) -> list[str]:
        if itself := self._by_place.get(copies.locate(copy)):
            return [itself]
        for file in self._unhashed_by_size.pop(copy.size, []):
            self._by_hash[self._folder.hashed(file).hash].append(file.path)
        identical = self._by_hash[copies.hashed(copy).hash]
        name = PurePosixPath(copy.path).name
        return (
            [path for path in identical if path in (listed_path, copy.path)]
            or [path for path in identical if PurePosixPath(path).name == name]
            or identical
        )
