"""Projects with bursts and with boxes, for timing the Label screen. Each is made once, in WORK."""

import csv
import shutil

import numpy as np
from PIL import Image

from fieldmark.app import Project

FIRST_LABELS = 40
TWELVE_MEGAPIXELS = 12_000_000
LARGE_FRAMES, BOXES_EACH = 100, 5
GRAIN = 6


def with_bursts(trail, folder):
    """`trail` holds `images` and `truth.csv`."""
    if not folder.exists():
        shutil.copytree(trail / "images", folder)
        with (trail / "truth.csv").open() as table, Project.open(folder) as project:
            _teach(project, {row["path"]: row["label"] for row in csv.DictReader(table)})
    return folder


def with_boxes(aquarium, folder, *, is_large):
    """A YOLO set's test split, or some training frames at 12 megapixels with five boxes each."""
    if folder.exists():
        return folder
    folder.mkdir(parents=True)
    frames = sorted((aquarium / ("train" if is_large else "test") / "images").iterdir())
    rows = {frame: _yolo_rows(frame) for frame in frames}
    if is_large:
        full = [frame for frame in frames if len(rows[frame]) >= BOXES_EACH][:LARGE_FRAMES]
        rows = {frame: rows[frame][:BOXES_EACH] for frame in full}
    for frame in rows:
        (_enlarge if is_large else shutil.copyfile)(frame, folder / frame.name)
    with Project.open(folder) as project:
        project.scan()
        boxes = {frame.name: [box for _, box in own] for frame, own in rows.items()}
        classes = [f"class {number}" for own in rows.values() for number, _ in own]
        _teach(project, dict(zip(project.editor().add_boxes(boxes), classes, strict=True)))
    return folder


def _yolo_rows(frame):
    lines = (frame.parents[1] / "labels" / f"{frame.stem}.txt").read_text().splitlines()
    rows = [[float(word) for word in line.split()] for line in lines if line]
    return [(int(c), (x - w / 2, y - h / 2, w, h)) for c, x, y, w, h in rows if w and h]


def _enlarge(frame, out):
    """Grain makes the file as large as a camera's, and as slow to decode."""
    image = Image.open(frame)
    scale = (TWELVE_MEGAPIXELS / (image.width * image.height)) ** 0.5
    pixels = np.array(image.resize([round(side * scale) for side in image.size]), dtype=np.int16)
    pixels += np.random.default_rng(0).integers(-GRAIN, GRAIN + 1, pixels.shape, dtype=np.int16)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(out, quality=92)


def _teach(project, truth):
    project.index()
    project.study()
    project.label({item: truth[item] for item in project.next(FIRST_LABELS) if item in truth})
    project.train()
