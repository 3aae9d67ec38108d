"""Writing a data set so that it appears whole or not at all."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from fieldmark.store import tables
from fieldmark.store.class_folders import write_class_folders
from fieldmark.store.errors import InputError
from fieldmark.store.folder import EXPORT_MANIFEST
from fieldmark.store.location import Store
from fieldmark.store.records import Prediction

FORMATS = ("csv", "folders")


def check_destination(store: Store, out: Path, format: str | None, *, overwrite: bool) -> str:
    """Refuse an export that would do harm, and return its format."""
    format = format or {".csv": "csv", "": "folders"}.get(out.suffix.lower())
    if format not in FORMATS:
        raise InputError(
            f"Cannot tell how to write {out.name}. Choose a --format: {' or '.join(FORMATS)}."
        )
    if not out.exists() or (format == "folders" and out.is_dir() and not any(out.iterdir())):
        return format
    if not overwrite:
        raise InputError(f"{out} already exists. Choose another name, or pass --overwrite.")
    holds_project = any(p.is_relative_to(out) for p in (store.directory, store.folder.root))
    if format == "folders":
        is_export = (out / EXPORT_MANIFEST).exists() and not (out / ".fieldmark").exists()
    else:
        is_export = out.is_file() and out.suffix.lower() == ".csv"
    if holds_project or not is_export:
        raise InputError(f"{out} is not an earlier export of this kind, so it is not replaced.")
    return format


def write_export(store: Store, out: Path, format: str, rows: Sequence[Prediction]) -> int:
    """Return how many images were written. Class folders lack those whose file is missing."""
    out.parent.mkdir(parents=True, exist_ok=True)
    # Beside the destination, so that the last step is a rename; hidden, so that no scan sees it.
    with tempfile.TemporaryDirectory(prefix=".fieldmark-export-", dir=out.parent) as scratch:
        draft = Path(scratch, "new")
        if format == "csv":
            tables.write_table(draft, tables.COLUMNS, map(tables.as_row, rows))
            written = len(rows)
        else:
            places = {file.path: store.folder.locate(file) for file in store.cache.files()}
            images = [(r, places[r.path]) for r in rows if r.path in places]
            write_class_folders(draft, images)
            written = len(images)
            if out.exists():
                out.rename(Path(scratch, "old"))
        draft.replace(out)
    return written
