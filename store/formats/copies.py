"""Putting images into an export under names that any file system takes, and finding them again."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath

from fieldmark.store.boxes import Box, parse_item
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.formats import tables
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.images.decode import decoded
from fieldmark.store.images.folder import EXPORT_MANIFEST, SYSTEM_FOLDERS, ImageFolder
from fieldmark.store.records import ImageFile, Prediction, folder_of, loosely

UNSAFE_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$')
WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
MAX_NAME_BYTES = 200
# torchvision silently passes over any other kind of file.
WIDELY_READ = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
JPEG_BY_ANOTHER_NAME = (".jpe", ".jfif", ".mpo")


def safe_name(name: str) -> str:
    name = UNSAFE_CHARACTERS.sub("_", name.encode()[:MAX_NAME_BYTES].decode(errors="ignore"))
    return f"_{name}" if WINDOWS_DEVICE.match(name) or name in SYSTEM_FOLDERS else name


class Names:
    """Hands out each name once, even where the file system is blind to letter case."""

    def __init__(self, *reserved: str) -> None:
        self._counts = dict.fromkeys(map(loosely, reserved), 1)

    def unused(self, wanted: str) -> str:
        name, key = wanted, loosely(wanted)
        while loosely(name) in self._counts:
            self._counts[key] += 1
            name = f"{wanted} ({self._counts[key]})"
        self._counts[loosely(name)] = 1
        return name


def item_stems(data: DataSet) -> Iterator[tuple[str, str, Prediction]]:
    """Each item with a name for its file. A crop's is its own, so it is known in any folder."""
    for number, row in enumerate(data.rows, start=1):
        stem = safe_name(PurePosixPath(row.path).stem)
        yield row.item, f"{stem}-box{number}" if row.box else stem, row


def place_images(out: Path, data: DataSet, stems: Mapping[str, str]) -> dict[str, str]:
    """Put each item at its stem, beside a manifest. Returns where each copy is.

    A box without a stem is listed with its frame's copy.
    """
    copies, frames = dict[str, str](), defaultdict[str, dict[Box | None, str]](dict)
    for folder in {folder_of(stem) for stem in stems.values()}:
        (out / folder).mkdir(parents=True, exist_ok=True)
    for item, stem in stems.items():
        path, box = parse_item(item)
        copies[item] = frames[path][box] = stem + _suffix(path, box)
    for path, wanted in frames.items():
        if None in wanted and _suffix_kept(path):
            place = os.symlink if data.link else shutil.copyfile
            place(data.original(path), out / wanted.pop(None))
        if wanted:
            with about_image(path), decoded(data.original(path), list(wanted)) as pictures:
                for copy, picture in zip(wanted.values(), pictures, strict=True):
                    picture.save(out / copy, compress_level=1, quality=95, subsampling=0)
    records = (
        record | {"copy": copies.get(row.item) or copies[row.path]}
        for row, record in zip(data.rows, data.records(), strict=True)
    )
    tables.write_table(out / EXPORT_MANIFEST, [*data.header, "copy"], records)
    return copies


@contextmanager
def about_image(path: str) -> Iterator[None]:
    try:
        yield
    except UnreadableImageError as error:
        raise InputError(f"{path} cannot be exported: {error}") from error


def _suffix(path: str, box: Box | None) -> str:
    """The crops of a JPEG are JPEGs. Whatever else has to be encoded is a PNG."""
    kept = _suffix_kept(path)
    if box:
        return ".jpg" if kept.lower() in (".jpg", ".jpeg") else ".png"
    return kept or ".png"


def _suffix_kept(path: str) -> str:
    """Empty for a file that cannot be copied as it is."""
    suffix = PurePosixPath(path).suffix
    suffix = ".jpg" if suffix.lower() in JPEG_BY_ANOTHER_NAME else suffix
    return suffix if suffix.lower() in WIDELY_READ else ""


class Originals:
    """Finds the project's images by content, since copies are often renamed."""

    def __init__(self, folder: ImageFolder, files: Sequence[ImageFile]) -> None:
        self._folder = folder
        self._files = files
        self._by_hash: dict[str | None, list[str]] = defaultdict(list)

    @cached_property
    def _paths(self) -> set[str]:
        return {file.path for file in self._files}

    @cached_property
    def _unhashed_by_size(self) -> dict[int, list[ImageFile]]:
        by_size = defaultdict(list)
        for file in self._files:
            by_size[file.size].append(file)
        return by_size

    def has(self, path: str) -> bool:
        return path in self._paths

    def of(self, copies: ImageFolder, copy: ImageFile, listed_path: str | None) -> list[str]:
        if copies.root.is_relative_to(self._folder.root):
            itself = (copies.root / copy.path).relative_to(self._folder.root).as_posix()
            if itself in self._paths:
                return [itself]
        if listed_path in self._paths and not listed_path.lower().endswith(WIDELY_READ):
            return [listed_path]
        for file in self._unhashed_by_size.pop(copy.size, []):
            self._by_hash[self._folder.hashed(file).hash].append(file.path)
        identical = self._by_hash[copies.hashed(copy).hash]
        name = PurePosixPath(copy.path).name
        return (
            [path for path in identical if path in (listed_path, copy.path)]
            or [path for path in identical if PurePosixPath(path).name == name]
            or identical
        )
