"""Writing a file or folder so that it appears whole or not at all."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from fieldmark.store.errors import InputError

# Hidden, so that no scan sees it.
PREFIX = ".fieldmark-draft-"


def check_free(out: Path, *, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise InputError(f"{out} already exists. Choose another name, or pass --overwrite.")


@contextmanager
def draft_of(out: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `out` if all goes well."""
    out.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in filter(Path.is_dir, list(out.parent.glob(f"{PREFIX}*"))):
        with suppress(OSError), _owned(abandoned):
            pass
    # Beside the destination, so that the last step is a rename. Not by `tempfile`, whose folders
    # are private: on Windows, what is written in them stays so.
    scratch = out.parent / f"{PREFIX}{secrets.token_hex(6)}"
    with _owned(scratch):
        draft = scratch / "new" / out.name
        draft.parent.mkdir(parents=True)
        yield draft
        if draft.is_dir() and out.is_dir():
            (scratch / "replaced").mkdir()
            out.rename(scratch / "replaced" / out.name)
        draft.replace(out)


@contextmanager
def _owned(scratch: Path) -> Iterator[None]:
    """Clears `scratch` afterwards. Raises TimeoutError while a live writer owns it."""
    lock = scratch.with_name(f"{scratch.name}.lock")
    owner = FileLock(lock, blocking=False)
    owner.acquire()
    try:
        yield
    finally:
        # Stopped between the two renames, a writer has taken the old folder and left no new.
        for old in scratch.glob("replaced/*"):
            if any(scratch.glob("new/*")) and not (scratch.parent / old.name).exists():
                old.rename(scratch.parent / old.name)
        shutil.rmtree(scratch, ignore_errors=True)
        owner.release()
        with suppress(OSError):
            lock.unlink()
