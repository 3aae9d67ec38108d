"""Which of the project's boxes an imported one is. Every format goes through this."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import numpy as np

from fieldmark.store import images
from fieldmark.store.boxes import Box
from fieldmark.store.errors import InputError
from fieldmark.store.formats.detection.outlines import upright_box
from fieldmark.store.records import IncomingLabel

# Formats with whole pixels move an edge by up to one.
TOLERANCE = 1.01


def placed(rows: list[IncomingLabel], image: Path, known: Collection[Box]) -> list[IncomingLabel]:
    """One frame's rows, each with its `box`: a known one, if that is within a pixel."""
    if not any(row.outline for row in rows):
        return rows
    size, orientation = images.decode.upright_size(image), images.decode.orientation(image)
    boxes = []
    for row in rows:
        try:
            boxes.append(row.outline and upright_box(row.outline, size, orientation))
        except InputError as error:
            raise InputError(f"{row.origin}, for {row.path}: {error}") from None
    same = paired(filter(None, boxes), known, size)
    pairs = zip(rows, boxes, strict=True)
    return [row._replace(box=box and same.get(box, box)) for row, box in pairs]


def paired(boxes: Iterable[Box], known: Collection[Box], size: tuple[int, int]) -> dict[Box, Box]:
    """One to one and nearest first, so that two objects side by side stay two."""
    same = {box: box for box in boxes}
    others = [box for box in known if box not in same]
    if not others:
        return same
    edges, near = _edges(others, size), []
    for box in (box for box in same if box not in known):
        gaps = np.abs(edges - _edges([box], size)).max(axis=1)
        near += [(gaps[at], box, others[at]) for at in np.flatnonzero(gaps <= TOLERANCE)]
    taken = set[Box]()
    for _, box, other in sorted(near):
        if same[box] == box and other not in taken:
            same[box] = other
            taken.add(other)
    return same


def by_frame(rows: Iterable[IncomingLabel]) -> Mapping[str, list[IncomingLabel]]:
    frames = defaultdict(list)
    for row in rows:
        frames[row.path].append(row)
    return frames


def _edges(boxes: list[Box], size: tuple[int, int]) -> np.ndarray:
    return np.array([(x, y, x + width, y + height) for x, y, width, height in boxes]) * (size * 2)
