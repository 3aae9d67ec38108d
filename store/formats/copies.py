"""Putting images into an export under names that any file system takes, and finding them again."""

import re
import shutil
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.formats import tables
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.images.decode import decode
from fieldmark.store.images.folder import EXPORT_MANIFEST, SYSTEM_FOLDERS, ImageFolder
from fieldmark.store.records import ImageFile, loosely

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


def place_images(out: Path, data: DataSet, stems: Mapping[str, str]) -> dict[str, str]:
    """Copy or link each path to its stem, beside a manifest. Returns where each copy is."""
    copies = {}
    for folder in {stem.rpartition("/")[0] for stem in stems.values()}:
        (out / folder).mkdir(parents=True, exist_ok=True)
    for path, stem in stems.items():
        original, suffix = data.original(path), PurePosixPath(path).suffix
        suffix = ".jpg" if suffix.lower() in JPEG_BY_ANOTHER_NAME else suffix
        copies[path] = stem + (suffix if suffix.lower() in WIDELY_READ else ".png")
        if suffix.lower() not in WIDELY_READ:
            try:
                decode(original).save(out / copies[path], compress_level=1)
            except UnreadableImageError as error:
                raise InputError(f"{path} cannot be exported: {error}") from error
        elif data.link:
            (out / copies[path]).symlink_to(original)
        else:
            shutil.copyfile(original, out / copies[path])
    records = (record | {"copy": copies[record["path"]]} for record in data.records())
    tables.write_table(out / EXPORT_MANIFEST, [*data.header, "copy"], records)
    return copies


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
