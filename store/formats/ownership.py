"""Telling what Fieldmark wrote in an export from what somebody has put there since."""

import os
import unicodedata
from pathlib import Path

from fieldmark.store.choices import listed
from fieldmark.store.errors import InputError
from fieldmark.store.formats import card, fiftyone, hugging_face, tables
from fieldmark.store.formats.detection import yolo
from fieldmark.store.images.folder import EXPORT_MANIFEST
from fieldmark.store.records import folder_of

# File managers leave these wherever one looks.
LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def is_card(file: Path) -> bool:
    return file.is_file() and file.read_bytes().startswith(card.TITLE.encode())


def tells_of_embeddings(its_card: Path) -> bool:
    return is_card(its_card) and f"\n{card.HAS_EMBEDDINGS}".encode() in its_card.read_bytes()


def check_nothing_added(out: Path) -> None:
    """Kept, added files would pass for part of the new export, so it is refused instead."""
    if out.is_dir() and (added := _added(out)):
        raise InputError(
            f"{out} is not replaced, since Fieldmark did not write {len(added):,} of the files in "
            f"it: {listed(added)}. Move them out, or choose another name."
        )


def _added(out: Path) -> list[str]:
    written, found = set(map(_key, _written(out))), []
    for folder, subfolders, names in os.walk(out):
        links = [name for name in subfolders if Path(folder, name).is_symlink()]
        within = Path(folder).relative_to(out)
        found += [(within / name).as_posix() for name in names + links if name not in LITTER]
    # macOS keeps a file's attributes in `._NAME` on disks that have no place for them.
    return sorted(p for p in found if _key(p) not in written and "/._" not in f"/{p}")


def _written(out: Path) -> set[str]:
    if not (out / EXPORT_MANIFEST).is_file():
        return set()
    copies = {row.get("copy", "") for _, row in tables.read_table(out / EXPORT_MANIFEST)}
    folders = {folder_of(copy) for copy in copies}
    written = {EXPORT_MANIFEST, *copies}
    if is_card(out / card.CARD_FILE):
        written.add(card.CARD_FILE)
    if tells_of_embeddings(out / card.CARD_FILE):
        written.add(card.EMBEDDINGS_FILE)
    if folders <= {"data"}:
        written.add(fiftyone.LABELS_FILE)
    if yolo.is_export(out):
        written |= {yolo.SETTINGS_FILE, *map(yolo.label_file, copies)}
    for folder in folders & set(hugging_face.SPLIT_FOLDERS.values()):
        written.add(f"{folder}/{hugging_face.METADATA[0]}")
    return written


def _key(path: str) -> str:
    """Some file systems give accents back in another form than they were given."""
    return unicodedata.normalize("NFC", path)
