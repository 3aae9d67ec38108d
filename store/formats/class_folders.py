"""Data sets laid out as one folder for each class."""

from pathlib import Path, PurePosixPath

from fieldmark.store.errors import InputError
from fieldmark.store.formats import tables
from fieldmark.store.formats.card import CARD_FILE, EMBEDDINGS_FILE
from fieldmark.store.formats.copies import Names, Originals, place_images, safe_name
from fieldmark.store.formats.data_set import DataSet, incoming
from fieldmark.store.images.folder import EXPORT_MANIFEST, ImageFolder, folder_labels
from fieldmark.store.records import IncomingLabel


def write_class_folders(out: Path, data: DataSet) -> None:
    names = Names(EXPORT_MANIFEST, CARD_FILE, EMBEDDINGS_FILE)
    # Names that need no change go first, so that they keep their spelling.
    labels = sorted(data.classes, key=lambda label: safe_name(label) != label)
    folders = {label: names.unused(safe_name(label)) for label in labels}
    stems = {}
    for row in data.rows:
        parts = (data.splits.get(row.path), folders[str(row.label)])
        stem = safe_name(PurePosixPath(row.path).stem)
        stems[row.path] = names.unused("/".join([*filter(None, parts), stem]))
    place_images(out, data, stems)


def read_class_folders(source: Path, originals: Originals) -> tuple[list[IncomingLabel], list[str]]:
    """Labels for the project's images, and the paths in `source` that are none of them."""
    copies = ImageFolder(source)
    files, problems = copies.walk()
    labels = folder_labels(files)
    if not labels:
        raise InputError(f"{source} has no class folders with images in them.")
    listed = _manifest(source)
    true_names = {copy.split("/")[-2]: row.label for copy, row in listed.items() if "/" in copy}
    rows, unknown = [], []
    for file in files:
        if file.path not in labels or file.path in problems:
            continue
        row = listed.get(file.path)
        paths = originals.of(copies, file, row.path if row else None)
        if row is None:
            # Somebody moved or added this file, so its folder is their word on it.
            label = true_names.get(labels[file.path], labels[file.path])
            row = IncomingLabel("", label, "imported", file.path)
        rows += [row._replace(path=path) for path in paths]
        if not paths:
            unknown.append(file.path)
    return rows, unknown


def _manifest(source: Path) -> dict[str, IncomingLabel]:
    if not (source / EXPORT_MANIFEST).exists():
        return {}
    rows = tables.read_table(source / EXPORT_MANIFEST)
    return {row.get("copy", ""): incoming(row, origin) for origin, row in rows}
