"""Data sets laid out as one folder for each class."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

from fieldmark.store.errors import InputError
from fieldmark.store.formats.card import CARD_FILE, EMBEDDINGS_FILE, UNSPLIT
from fieldmark.store.formats.copies import Names, Originals, item_stems, place_images, safe_name
from fieldmark.store.formats.data_set import DataSet
from fieldmark.store.formats.detection.manifest import read_manifest
from fieldmark.store.images.folder import EXPORT_MANIFEST, ImageFolder
from fieldmark.store.images.folder_levels import folder_labels
from fieldmark.store.records import IncomingLabel


def with_same_classes(data: DataSet) -> DataSet:
    """Sets aside each class that is not in every part.

    Loaders number the folders that they find in a part, and refuse an empty one.
    """
    parts_of, parts = defaultdict(set), set(data.splits.values()) - {UNSPLIT}
    for row in data.rows if parts else ():
        parts_of[row.label].add(data.splits[row.item])
    if not (rare := {label for label, own in parts_of.items() if own != parts}):
        return data
    if len(rare) == len(parts_of):
        raise InputError(
            "No class has enough labels, or is in enough groups, to be in every part of this "
            "split. Label more images, or choose another format."
        )
    aside = {row.item: UNSPLIT for row in data.rows if row.label in rare}
    return replace(data, splits={**data.splits, **aside})


def write_class_folders(out: Path, data: DataSet) -> None:
    data = with_same_classes(data)
    names = Names(EXPORT_MANIFEST, CARD_FILE, EMBEDDINGS_FILE)
    # Names that need no change go first, so that they keep their spelling.
    labels = sorted(data.classes, key=lambda label: safe_name(label) != label)
    folders = {label: names.unused(safe_name(label)) for label in labels}
    stems = {}
    for item, stem, row in item_stems(data):
        parts = (data.splits.get(item), folders[str(row.label)])
        stems[item] = names.unused("/".join([*filter(None, parts), stem]))
    place_images(out, data, stems)


def read_class_folders(
    source: Path, originals: Originals, level: str | None = None
) -> tuple[list[IncomingLabel], list[str]]:
    """Labels for the project's images, and the paths in `source` that are none of them."""
    copies = ImageFolder(source)
    files, problems = copies.walk()
    listed = dict(read_manifest(source))
    crops = {PurePosixPath(copy).name: row for copy, row in listed.items() if row.outline}
    # In an export, the classes are at the level at which they were written.
    depth = max((copy.count("/") for copy in listed), default=0)
    deep = (file.path for file in files if file.path.count("/") >= depth)
    labels = {p: p.split("/")[depth - 1] for p in deep} if depth else folder_labels(files, level)
    if not labels:
        raise InputError(f"{source} has no class folders with images in them.")
    true_names = {copy.split("/")[-2]: row.label for copy, row in listed.items() if "/" in copy}
    rows, unknown = [], []
    for file in files:
        if file.path not in labels or file.path in problems:
            continue
        row = listed.get(file.path)
        paths = originals.of(copies, file, row.path if row and not row.outline else None)
        if row is None:
            # Somebody moved or added this file, so its folder is their word on it.
            label = true_names.get(labels[file.path], labels[file.path])
            row = IncomingLabel("", label, "imported", file.path)
        # A crop stands for its box, unless it is itself one of the project's images.
        if (crop := crops.get(PurePosixPath(file.path).name)) and not paths:
            row = row._replace(outline=crop.outline, has_source=True)
            paths = [crop.path] if originals.has(crop.path) else []
        else:
            row = row._replace(outline=None)
        rows += [row._replace(path=path) for path in paths]
        if not paths:
            unknown.append(file.path)
    return rows, unknown
