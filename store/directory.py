"""Where a project lives, and the open databases and folder that make it up."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from filelock import BaseFileLock, FileLock, Timeout

from fieldmark.store.cache.cache import Cache
from fieldmark.store.errors import InputError, StorageError
from fieldmark.store.images.folder import ImageFolder, check_is_folder
from fieldmark.store.labels.backups import backups_of, restore
from fieldmark.store.labels.log import LabelStore

DEFAULT_DIRECTORY = ".fieldmark"
LABELS_FILE = "labels.db"
# SQLite's locks and shared memory cannot be trusted on these.
NETWORK_FILE_SYSTEMS = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "9p", "webdav", "davfs", "lustre"),
    *("ceph", "gpfs", "vboxsf", "fuse.sshfs", "fuse.rclone", "fuse.gvfsd-fuse", "fuse.glusterfs"),
)


@dataclass(frozen=True)
class Store:
    directory: Path
    folder: ImageFolder
    labels: LabelStore
    cache: Cache

    def running_app(self, port: int) -> BaseFileLock:
        """A lock for an app to hold while it runs."""
        return FileLock(self.directory / f"app-{port}.lock", blocking=False)

    def close(self) -> None:
        # The labels are safe already, so a backup that fails must not fail the command.
        with suppress(StorageError, OSError):
            self.labels.keep_backups_fresh()
        self.labels.close()
        self.cache.close()


def open_store(target: Path, project_dir: Path | None, *, create: bool) -> Store:
    """`target` is the image folder, or the directory of an existing project."""
    directory, folder = _locate(target, project_dir, create=create)
    _check_usable(directory)
    labels = LabelStore(directory / LABELS_FILE)
    try:
        root = _image_folder(labels, directory, folder)
        return Store(directory, ImageFolder(root), labels, Cache(directory / "cache.db"))
    except BaseException:
        labels.close()
        raise


def restore_backup(target: Path, backup: Path) -> Path:
    """Returns the folder that keeps the replaced labels."""
    directory, _ = _locate(target, None, create=False)
    # A running app would go on writing to the replaced file.
    if _has_running_app(directory):
        raise InputError("Stop the app that is running on this project, then restore.")
    return restore(directory / LABELS_FILE, backup)


def _has_running_app(directory: Path) -> bool:
    for lock in directory.glob("app-*.lock"):
        try:
            with FileLock(lock, blocking=False):
                pass
        except Timeout:
            return True
    return False


def _locate(target: Path, project_dir: Path | None, *, create: bool) -> tuple[Path, Path | None]:
    """The project's directory, and the image folder if that is what was named."""
    target = target.expanduser().resolve()
    check_is_folder(target)
    if project_dir is None and _holds_project(target):
        return target, None
    directory = project_dir.expanduser().resolve() if project_dir else target / DEFAULT_DIRECTORY
    if not create and not _holds_project(directory):
        raise InputError(
            f"{target} has no Fieldmark project. Run 'fieldmark index' on it first, "
            "or name the directory that you gave to --project."
        )
    return directory, target


def _holds_project(directory: Path) -> bool:
    return (directory / LABELS_FILE).exists() or bool(backups_of(directory / LABELS_FILE))


def _check_usable(directory: Path) -> None:
    remedy = "Keep the project on a disk of this computer with --project DIR."
    if _holds_project(directory):
        remedy = "Copy it to a disk of this computer, and name the copy with --project DIR."
    if _is_on_network(directory):
        raise StorageError(
            f"{directory} is on a network drive, where labels are not safe. {remedy}"
        )
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot create {directory}: {error.strerror}. {remedy}") from error
    places = [directory, *directory.glob(LABELS_FILE)]
    if not all(os.access(place, os.W_OK) for place in places):
        raise StorageError(f"{directory} is read-only. {remedy}")


def _is_on_network(path: Path) -> bool:
    mounts = [m for m in psutil.disk_partitions(all=True) if path.is_relative_to(m.mountpoint)]
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    return path.drive.startswith("\\\\") or bool(
        mount and (mount.fstype in NETWORK_FILE_SYSTEMS or "remote" in mount.opts.split(","))
    )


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
