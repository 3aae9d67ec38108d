"""Where a project lives, and the open databases and folder that make it up."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs
import psutil
from filelock import BaseFileLock, FileLock, Timeout

from fieldmark.store.cache.cache import Cache
from fieldmark.store.cache.jobs import Jobs
from fieldmark.store.cache.schema import CacheFile
from fieldmark.store.errors import InputError, StorageError
from fieldmark.store.images.folder import ImageFolder, check_is_folder
from fieldmark.store.items import follow_boxes
from fieldmark.store.labels.accounts import Accounts
from fieldmark.store.labels.backups import LabelsFile, backups_of, opened_copy, restore
from fieldmark.store.labels.checks import Checks
from fieldmark.store.labels.log import Log
from fieldmark.store.labels.state import State
from fieldmark.store.scanning import rescan

DEFAULT_DIRECTORY = ".fieldmark"
LABELS_FILE = "labels.db"
# SQLite's locks and shared memory cannot be trusted on these.
NETWORK_FILE_SYSTEMS = (
    *("nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "afs", "9p", "webdav", "davfs", "lustre"),
    *("ceph", "gpfs", "vboxsf", "fuse.sshfs", "fuse.rclone", "fuse.gvfsd-fuse", "fuse.glusterfs"),
)


class Store:
    def __init__(self, directory: Path, folder: Path | None = None) -> None:
        """Without `folder`, the one that the project remembers."""
        self.directory = directory
        self.labels_file = file = LabelsFile(directory / LABELS_FILE)
        try:
            self.folder = ImageFolder(_image_folder(file, folder))
            self._cache_file = CacheFile(directory / "cache.db")
        except BaseException:
            file.close()
            raise
        self.id = file.setting("id")
        self.log, self.state, self.checks = Log(file), State(file), Checks(file)
        self.accounts = Accounts(file)
        self.cache, self.jobs = Cache(self._cache_file), Jobs(self._cache_file)

    def scan(self, *, retry_skipped: bool = False) -> None:
        with self.jobs.running("scanning"):
            self.rescan(retry_skipped=retry_skipped)

    def rescan(self, *, retry_skipped: bool) -> None:
        """Only as the job "scanning"."""
        rescan(self.folder, self.cache, self.log, retry_skipped=retry_skipped)
        self.follow_boxes()

    def follow_boxes(self, since: int | None = None) -> None:
        follow_boxes(self.folder, self.cache, self.state, since)

    def keep_backups_fresh(self) -> None:
        self.labels_file.roll_backups(self.log.revision())

    def running_app(self, port: int) -> BaseFileLock:
        """A lock for an app to hold while it runs."""
        return FileLock(self.directory / f"app-{port}.lock", blocking=False)

    def close(self) -> None:
        # The labels are safe already, so a backup that fails must not fail the command.
        with suppress(StorageError, OSError):
            self.keep_backups_fresh()
        self.labels_file.close()
        self._cache_file.close()


def open_store(target: Path, project_dir: Path | None, *, create: bool) -> Store:
    """`target` is the image folder, or the directory of an existing project."""
    directory, folder = _locate(target, project_dir, create=create)
    _check_usable(directory)
    store = Store(directory, folder)
    if directory != store.folder.root / DEFAULT_DIRECTORY:
        with suppress(OSError):
            (pointers := _pointers(store.folder.root)).mkdir(parents=True, exist_ok=True)
            (pointers / _short_name(directory)).write_bytes(os.fsencode(directory))
    return store


def check_none_elsewhere(target: Path) -> None:
    """Refuse to overlook a project that this user keeps outside its image folder."""
    target = target.expanduser().resolve()
    if not _holds_project(target) and not _holds_project(target / DEFAULT_DIRECTORY):
        for pointer in _pointers(target).glob("*"):
            if _holds_project(directory := Path(os.fsdecode(pointer.read_bytes()))):
                raise InputError(
                    f"The project of {target} is kept in {directory}. Name that directory instead."
                )


def _pointers(folder: Path) -> Path:
    # Not in the image folder, which may be read-only.
    return platformdirs.user_state_path("fieldmark") / "projects" / _short_name(folder)


def _short_name(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def restore_backup(target: Path, backup: Path) -> Path:
    """Returns the folder that keeps the replaced labels."""
    directory, _ = _locate(target, None, create=False)
    # A running app would go on writing to the replaced file.
    if _has_running_app(directory):
        raise InputError("Stop the app that is running on this project, then restore.")

    def vet(copy: LabelsFile) -> None:
        # Where the labels are damaged, the newest sound backup says whose they were.
        for file in (directory / LABELS_FILE, *reversed(backups_of(directory / LABELS_FILE))):
            with suppress(StorageError, FileNotFoundError), opened_copy(file) as own:
                if own.setting("id") != copy.setting("id") and not _may_adopt(own, copy, directory):
                    raise InputError(f"{backup} is a backup of another project than {directory}.")
                return copy.set_setting("folder", own.setting("folder") or '".."')
        return None

    return restore(directory / LABELS_FILE, backup, vet)


def _may_adopt(own: LabelsFile, copy: LabelsFile, directory: Path) -> bool:
    """A project that was made anew, as after a lost disk, takes any backup of its pictures."""
    folder = ImageFolder(_remembered_folder(own, directory) or directory.parent)
    wanted = {(picture.size, picture.hash) for picture in Log(copy).pictures()}
    sizes = {size for size, _ in wanted}
    return not Log(own).revision() and any(
        file.size in sizes and (file.size, folder.hashed(file).hash) in wanted
        for file in folder.walk()[0]
    )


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


def _image_folder(labels: LabelsFile, given: Path | None) -> Path:
    directory = labels.path.parent
    stored = _remembered_folder(labels, directory)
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


def _remembered_folder(labels: LabelsFile, directory: Path) -> Path | None:
    # JSON, because a folder's name need not be valid text.
    setting = labels.setting("folder")
    return Path(os.path.normpath(directory / json.loads(setting))) if setting else None
