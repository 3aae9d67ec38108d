"""Finding the image files in a folder. They are only ever read."""

import hashlib
import os
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from fieldmark.store import images
from fieldmark.store.errors import FolderAwayError, InputError, UnreadableImageError
from fieldmark.store.images.suffixes import IMAGE_SUFFIXES, unread_kinds
from fieldmark.store.records import ImageFile

if TYPE_CHECKING:
    from PIL.Image import Image

# Written at the top of each export with images, so that its copies are not taken for new images.
EXPORT_MANIFEST = "fieldmark-export.csv"
SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information")


class ImageFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = os.fsencode(root.name).decode("utf-8", "backslashreplace")

    def walk(self, unread: Counter[str] | None = None) -> tuple[list[ImageFile], dict[str, str]]:
        """Every image file by path, and the reason for each entry that could not be looked at.

        RAW and video files are counted in `unread`.
        """
        if not self.root.is_dir():
            self.check_connected()
        files: list[ImageFile] = []
        problems: dict[str, str] = {}
        visited: set[Path] = set()
        # Linked folders wait until the real ones are done, so an image keeps its real path.
        real, linked = [""], list[str]()
        while real or linked:
            prefix = (real or linked).pop()
            directory = (self.root / prefix).resolve()
            if directory in visited or directory in self.root.parents:
                continue
            visited.add(directory)
            try:
                entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
            except OSError as error:
                if not prefix:
                    raise
                files.append(_image_file(prefix))
                problems[files[-1].path] = f"cannot open this folder: {error.strerror}"
                continue
            if prefix and any(entry.name == EXPORT_MANIFEST for entry in entries):
                continue
            if unread is not None:
                unread += unread_kinds(entry.name for entry in entries)
            for entry in entries:
                relative = prefix + entry.name
                if entry.name.startswith(".") or entry.name in SYSTEM_FOLDERS:
                    continue
                is_image = entry.name.lower().endswith(IMAGE_SUFFIXES)
                try:
                    if entry.is_dir():
                        (linked if entry.is_symlink() else real).append(relative + "/")
                    elif is_image and (stat := entry.stat()) and entry.is_file():
                        files.append(_image_file(relative, stat))
                except OSError as error:
                    if is_image:
                        files.append(_image_file(relative))
                        problems[files[-1].path] = f"cannot read the file: {error.strerror}"
        return sorted(files), problems

    def check_connected(self) -> None:
        """For a folder that is known to have had images."""
        if not self.root.is_dir() or not any(self.root.iterdir()):
            raise FolderAwayError(
                f"The image folder {self.root} is gone or empty. Is its disk connected?"
            )

    def has_no_images(self) -> InputError:
        return InputError(
            f"No images in {self.root}. Fieldmark looks for {' '.join(IMAGE_SUFFIXES)}"
        )

    def locate(self, file: ImageFile) -> Path:
        return self.root / os.fsdecode(file.location)

    def is_as_listed(self, file: ImageFile) -> bool:
        return file.is_stamped_as(_image_file(file.path, self.locate(file).stat()))

    def hashed(self, file: ImageFile) -> ImageFile:
        """The same file with its content hash. It is an error if that is no longer true."""
        if file.hash and self.is_as_listed(file):
            return file
        content = content_hash(self.locate(file))
        if file.hash not in (None, content):
            raise UnreadableImageError("another file has just taken its place")
        return file._replace(hash=content)

    def identified(self, file: ImageFile, decoded: "Image | None" = None) -> ImageFile:
        """The same file with both hashes and its capture time."""
        if file.pixels:
            return self.dated(file)
        file, path = self.hashed(file), self.locate(file)
        pixels = images.fingerprint.pixel_hash(path, decoded) or file.hash
        return self.dated(file._replace(pixels=pixels))

    def dated(self, file: ImageFile) -> ImageFile:
        """The same file with its camera and capture time, unless it is out of reach for now."""
        if file.camera is not None or not os.access(self.locate(file), os.R_OK):
            return file
        taken, camera = images.decode.capture(self.locate(file))
        return file._replace(taken=taken or file.taken, camera=camera)


def check_is_folder(path: Path) -> None:
    if not path.is_dir():
        raise InputError(f"{path} is not a folder." if path.exists() else f"No folder {path}.")


def content_hash(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]


def _image_file(relative: str, stat: os.stat_result | None = None) -> ImageFile:
    location = os.fsencode(relative)
    stamp = (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) if stat else (0, 0, 0)
    return ImageFile(location.decode("utf-8", "backslashreplace"), location, *stamp)
