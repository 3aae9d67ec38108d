"""What a form reads from, as a handle that the browser holds and that outlives the server."""

import re
import shutil
import time
import uuid
from pathlib import Path

from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError

SUBFOLDERS = "subfolders"
TYPED = "typed:"
UPLOAD = re.compile(r"[0-9a-f]{32}")
KEPT_SECONDS = 7 * 24 * 3600


def keep_upload(store: Store, file: str) -> str:
    """Gradio clears its own copy when the server stops."""
    uploads, handle = store.directory / "uploads", uuid.uuid4().hex
    for earlier in uploads.glob("*"):
        if earlier.stat().st_mtime < time.time() - KEPT_SECONDS:
            shutil.rmtree(earlier, ignore_errors=True)
    (uploads / handle).mkdir(parents=True)
    shutil.copy(file, uploads / handle)
    return handle


def locate(store: Store, handle: str, *, is_local: bool) -> Path:
    """On a shared server, a typed path would let any user read the server's files."""
    if handle == SUBFOLDERS:
        return store.folder.root
    if is_local and handle.startswith(TYPED):
        if not (typed := handle.removeprefix(TYPED).strip()):
            raise InputError("Type the path of the folder to import.")
        return Path(typed).expanduser().resolve()
    if UPLOAD.fullmatch(handle):
        for file in (store.directory / "uploads" / handle).glob("*"):
            return file
    raise InputError("That file is no longer here. Choose it again.")
