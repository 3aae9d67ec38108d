"""Data sets with a file of boxes for each image, YOLO and Pascal VOC, wherever those lie."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from fieldmark.store.boxes import Box
from fieldmark.store.errors import InputError
from fieldmark.store.formats.detection import voc, yolo
from fieldmark.store.formats.detection.box_matching import paired
from fieldmark.store.formats.detection.manifest import read_manifest
from fieldmark.store.images.folder import EXPORT_MANIFEST, SYSTEM_FOLDERS
from fieldmark.store.images.folder_levels import SPLIT
from fieldmark.store.records import IncomingLabel

ROLE = re.compile(r"labels?|annotations?|anns?|xmls?|(jpeg|png)?images?|imgs?", re.IGNORECASE)
NOT_BOXES = re.compile(r"classes|readme.*|licen[cs]e|train|val(id)?|test", re.IGNORECASE)
# A box of an export is known again after another tool has rounded it to this many steps.
EXPORTED_WITHIN = (2000, 2000)


class LabelFiles(NamedTuple):
    root: Path
    """The folder that holds them, and their images if they have any."""
    files: list[Path]
    legend: Path | None = None


def frame_name(path: str) -> str:
    """What `train/images/a.jpg` and `train/labels/a.txt` have in common."""
    *folders, name = path.split("/")
    return "/".join([*(f for f in folders if not ROLE.fullmatch(f)), name.rpartition(".")[0]])


def find_label_files(source: Path, images: Path | None = None) -> LabelFiles | None:
    """For a list of names that stands alone, as when uploaded, they are among the `images`."""
    if source.is_dir():
        files = _files_in(source)
        return LabelFiles(_root(source), files) if files else None
    if yolo.is_legend(source):
        for root in filter(None, (source.parent, images)):
            if files := _files_in(root):
                return LabelFiles(_root(root), files, source)
        raise InputError(f"No YOLO label files lie beside {source.name} or in the image folder.")
    suffix = source.suffix.lower()
    is_one = suffix == ".xml" or (suffix == ".txt" and yolo.has_boxes(source))
    return LabelFiles(_root(source.parent), [source]) if is_one else None


def read_label_files(found: LabelFiles) -> list[IncomingLabel]:
    """A row's path is its `frame_name`."""

    @cache
    def legend(folder: Path) -> yolo.Legend:
        if found.legend and folder == found.root:
            return yolo.read_legend(found.legend)
        own = None if found.legend else yolo.legend_in(folder)
        is_within = folder != found.root or SPLIT.search(folder.name)
        return own or (legend(folder.parent) if is_within and folder.name else yolo.Legend())

    exported, rows = defaultdict(list), list[IncomingLabel]()
    for copy, row in read_manifest(found.root):
        exported[frame_name(copy)].append(row)
    stems = Counter(file.stem for file in found.files)
    for file in found.files:
        origin = file.relative_to(found.root).as_posix()
        name, spelt = frame_name(origin), PurePosixPath(origin).with_suffix("").as_posix()
        others = [row.path for row in exported[name][:1]]
        others += [re.sub(r"(^|/)labels/", r"\1images/", spelt)]
        others += [file.stem] * (stems[file.stem] == 1)
        frame = IncomingLabel(name, "", "imported", origin, other_paths=others)
        if file.suffix.lower() == ".xml":
            rows += voc.read_annotation(file, frame)
        else:
            lines = list(yolo.read_lines(file, frame, legend(file.parent)))
            rows += _as_exported(lines, exported[name]) if exported[name] else lines
    return rows


def _as_exported(rows: list[IncomingLabel], listed: list[IncomingLabel]) -> Iterator[IncomingLabel]:
    """A line cannot say that it is a model's guess, but the export's manifest does."""

    def box(row: IncomingLabel) -> Box | None:
        return row.outline and Box(*row.outline[:4])

    known = {box(row): row for row in listed}
    same = paired(filter(None, map(box, rows)), [*filter(None, known)], EXPORTED_WITHIN)
    for row in rows:
        was = known.get(same[own] if (own := box(row)) else None)
        if was and (was.label == row.label or not row.outline):
            row = row._replace(label=was.label, source=was.source, columns=was.columns)
        yield row


def _root(folder: Path) -> Path:
    """Above `labels/` or `labels/train/`, where the images are."""
    if SPLIT.search(folder.name) and ROLE.fullmatch(folder.parent.name):
        return folder.parent.parent
    return folder.parent if ROLE.fullmatch(folder.name) else folder


def _files_in(source: Path) -> list[Path]:
    """A data set that has been converted has both kinds, of which one is enough."""
    lines, annotations, root = list[Path](), list[Path](), _root(source)
    for place, subfolders, names in os.walk(source):
        is_export = EXPORT_MANIFEST in names and place != str(source)
        subfolders[:] = [] if is_export else sorted(filter(_is_shown, subfolders))
        folder = Path(place)
        texts, xml = (
            [folder / n for n in sorted(names) if n.lower().endswith(suffix) and _is_shown(n)]
            for suffix in (".txt", ".xml")
        )
        texts = [f for f in texts if not NOT_BOXES.fullmatch(f.stem) or yolo.has_boxes(f)]
        if "labels" in folder.relative_to(root).parts or any(map(yolo.has_boxes, texts)):
            lines += texts
        annotations += xml if any(map(voc.is_annotation, xml)) else []
    return lines or annotations


def _is_shown(name: str) -> bool:
    return not name.startswith(".") and name not in SYSTEM_FOLDERS
