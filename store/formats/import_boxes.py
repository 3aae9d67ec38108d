"""Which of an import's boxes are new, and which stay out."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from fieldmark.store.boxes import Box
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.formats.detection import box_matching
from fieldmark.store.formats.import_plan import ImportPlan
from fieldmark.store.formats.reading import read_source
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.labels.rules import NAMES_FOR_NOTHING
from fieldmark.store.records import (
    Change,
    Decision,
    ImageFile,
    IncomingLabel,
    loosely,
)


def strong(plan: ImportPlan, rows: list[IncomingLabel], min_score: float) -> list[IncomingLabel]:
    guessed = [row for row in rows if row.detection and row.source == "predicted"]
    kept = _strong(rows, min_score)
    plan.min_score, plan.weak = min_score if guessed else None, len(rows) - len(kept)
    return kept


def items_in(
    source: Path, folder: ImageFolder, files: Sequence[ImageFile], min_score: float
) -> list[ImageFile]:
    """For images outside the project: their boxes in `source`, and whole those that have none."""
    rows, unknown = read_source(source, folder, files)
    if unknown and not rows:
        raise InputError(
            f"No image in {source.name} is in {folder.name}; the first is {unknown[0]!r}."
        )
    if not any(row.outline for row in rows):
        raise InputError(f"{source.name} holds no boxes.")
    frames, items = box_matching.by_frame(_strong(rows, min_score)), []
    for file in files:
        boxes = set[Box | None]()
        # Embedding it will say what is wrong with it.
        with suppress(UnreadableImageError):
            placed = box_matching.placed(frames.get(file.path, []), folder.locate(file), ())
            boxes = {row.box for row in placed}
        items += [file._replace(box=box) for box in sorted(filter(None, boxes))] or [file]
    return items


def _strong(rows: list[IncomingLabel], min_score: float) -> list[IncomingLabel]:
    """Without the weak detections. A box that has a label stays, whatever its score."""
    if not 0 <= min_score <= 1:
        raise InputError(f"The lowest score must be from 0 to 1, not {min_score}.")
    return [row for row in rows if row.source != "predicted" or _score(row) >= min_score]


def _score(row: IncomingLabel) -> float:
    return float(row.detection.get("score", 1))


def plan_boxes(
    plan: ImportPlan,
    store: Store,
    rows: list[IncomingLabel],
    files: Mapping[str, ImageFile],
    file_of: Callable[[str], ImageFile],
) -> list[IncomingLabel]:
    """Returns the rows with their boxes, but for those that must not come back."""
    frames, kept = box_matching.by_frame(rows), []
    present, ever = store.state.boxes(frames), store.state.boxes(frames, removed=True)
    plan.has_boxes = True
    for path, given in frames.items():
        try:
            own = box_matching.placed(given, store.folder.locate(files[path]), ever.get(path, ()))
        except UnreadableImageError:
            plan.unknown.append(path)
            continue
        if not any(row.box or row.label or row.has_several for row in own) and path not in present:
            plan.whole.append(path)
        # A detector may give one box twice, for two categories.
        strongest = {row.box: row for row in sorted(own, key=_score) if row.box}
        gone = ever.get(path, {}).keys() - present.get(path, {}).keys()
        for box, row in strongest.items():
            if box in gone:
                plan.removed.append(row.item)
            elif box not in present.get(path, ()):
                text = json.dumps(row.detection) if row.detection else None
                plan.boxes.append(Change("boxed", file_of(row.item), text=text))
                plan.points += [row.item] if row.outline and not all(row.outline[2:4]) else []
            elif not row.label:
                plan.known_boxes.append(row.item)
        kept += [row for row in own if row.box not in gone]
    return kept


def with_objects_apart(
    store: Store, rows: list[IncomingLabel], decisions: Mapping[str, Decision]
) -> tuple[list[IncomingLabel], set[str]]:
    """A data set's boxes called 'empty' are objects, such as free parking spaces.

    Returns the rows, and the names of such classes. Where a name also means "nothing here", the
    objects get another. Said of a detector's box, or in an export's table, it means nothing here.
    """
    doubtful = [row for row in rows if loosely(row.label) in NAMES_FOR_NOTHING]
    known = store.state.boxes({row.path for row in doubtful})
    objects = {
        row.item: row.label
        for row in doubtful
        if row.box and not row.has_source and not known.get(row.path, {}).get(row.box)
        if row.item not in decisions or decisions[row.item].label != row.label
    }
    classes = store.state.classes()
    taken = {
        row.label for row in doubtful if row.item not in objects and not classes.get(row.label)
    }
    taken |= {own.name for own in classes if own.is_nothing}
    renamed = {item: f"{name} (object)" for item, name in objects.items() if name in taken}
    rows = (
        [row._replace(label=renamed.get(row.item, row.label)) for row in rows] if renamed else rows
    )
    return rows, {*objects.values()} - taken
