"""Where a project lives, and the open databases and folder that make it up."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from fieldmark.store.cache import Cache
from fieldmark.store.errors import InputError, StorageError
from fieldmark.store.folder import ImageFolder
from fieldmark.store.labels import LabelStore

DEFAULT_DIRECTORY = ".fieldmark"
LABELS_FILE = "labels.db"


@dataclass(frozen=True)
class Store:
    directory: Path
    folder: ImageFolder
    labels: LabelStore
    cache: Cache

    def close(self) -> None:
        self.labels.close()
        self.cache.close()


def open_store(target: Path, project_dir: Path | None, *, create: bool) -> Store:
    """`target` is the image folder, or the directory of an existing project."""
    target = target.expanduser().resolve()
    if not target.is_dir():
        raise InputError(
            f"{target} is not a folder." if target.exists() else f"No folder {target}."
        )
    folder: Path | None = target
    if project_dir is not None:
        directory = project_dir.expanduser().resolve()
    elif (target / LABELS_FILE).exists():
        directory, folder = target, None
    else:
        directory = target / DEFAULT_DIRECTORY
    if not (directory / LABELS_FILE).exists():
        if not create:
            raise InputError(
                f"{target} has no Fieldmark project. Run 'fieldmark index' on it first, "
                "or name the directory that you gave to --project."
            )
        _make_directory(directory)
    labels = LabelStore(directory / LABELS_FILE)
    try:
        root = _image_folder(labels, directory, folder)
        return Store(directory, ImageFolder(root), labels, Cache(directory / "cache.db"))
    except BaseException:
        labels.close()
        raise


def _make_directory(directory: Path) -> None:
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(
            f"Cannot create {directory}: {error.strerror}. "
            "Keep the project somewhere else with --project DIR."
        ) from error


def _image_folder(labels: LabelStore, directory: Path, given: Path | None) -> Path:
    # JSON, because a folder's name need not be valid text.
    setting = labels.setting("folder")
    stored = Path(os.path.normpath(directory / json.loads(setting))) if setting else None
    if given is None or given == stored:
        return stored or directory.parent
    if stored and stored.is_dir() and any(stored.iterdir()) and stored != directory.parent:
        raise InputError(
            f"The project {directory} belongs to the images in {stored}, not to {given}. "
            "Give each folder its own --project."
        )
    # A project inside its folder travels with it.
    labels.set_setting("folder", json.dumps(".." if given == directory.parent else str(given)))
    return given
