"""Working out what an import would change, before anything is stored."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from fieldmark.store.boxes import parse_item
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats import import_boxes, import_columns
from fieldmark.store.formats.import_plan import ImportPlan
from fieldmark.store.formats.reading import read_source
from fieldmark.store.labels.rules import overrules
from fieldmark.store.labels.state import KEPT_ROWS
from fieldmark.store.records import (
    MIN_SCORE,
    TRUSTED,
    Change,
    ImageFile,
    IncomingLabel,
    class_name,
    loosely,
)


def plan_import(
    store: Store,
    source: Path,
    path_column: str | None,
    label_column: str | None,
    min_score: float = MIN_SCORE,
) -> ImportPlan:
    problems = store.cache.problems()
    files = {file.path: file for file in store.cache.files().values() if file.path not in problems}
    rows, unknown = read_source(
        source.resolve(),
        store.folder,
        list(files.values()),
        path_column=path_column,
        label_column=label_column,
    )
    if unknown and not rows:
        raise InputError(
            f"No image in {source.name} is in this project; the first is {unknown[0]!r}."
        )
    if not any(row.label or row.columns or row.outline for row in rows):
        raise InputError(f"{source.name} holds no labels.")
    plan = ImportPlan(unknown=unknown, has_labels=any(row.label or row.has_several for row in rows))
    identified = cache(lambda path: store.folder.identified(files[path]))

    def file_of(item: str) -> ImageFile:
        path, box = parse_item(item)
        return identified(path)._replace(box=box)

    if any(row.outline for row in rows):
        rows = import_boxes.strong(plan, rows, min_score)
        rows = import_boxes.plan_boxes(plan, store, rows, files, file_of)
    for item, cells in import_columns.new_cells(store, rows).items():
        plan.columns.append(Change("noted", file_of(item), text=json.dumps(cells)))
    plan.column_names = list({n: n for row in rows for n in row.columns if n != KEPT_ROWS})
    _plan_labels(plan, store, rows, file_of)
    return plan


def carry_out(store: Store, plan: ImportPlan, annotator: str) -> None:
    """What experts have labelled since the plan was made stands, and joins its conflicts."""
    before = store.log.revision()
    with store.log.transaction():
        now = store.state.decisions(c.file.item for c in plan.changes if c.file)
        planned, plan.changes = plan.changes, []
        for change in planned:
            assert change.file
            said = now.get(change.file.item)
            if overrules(change.kind, said and said.status, is_import=True):
                plan.changes.append(change)
            else:
                plan.conflicts.append(change.file.item)
        changes = plan.boxes + plan.changes + plan.class_edits + plan.columns
        store.log.record(changes, annotator=annotator, kind="import")
    # The cache needs the hashes of these frames, and would read every file again for them.
    store.cache.update_files([change.file for change in plan.boxes if change.file])
    store.follow_boxes(before)


def _plan_labels(
    plan: ImportPlan, store: Store, rows: list[IncomingLabel], file_of: Callable[[str], ImageFile]
) -> None:
    for row in rows:
        if row.has_several:
            plan.several.append(row.path)
        elif row.label and row.source == "predicted":
            plan.guesses.append(row.item)
        elif not row.label and (row.box or not plan.has_boxes):
            plan.blank.append(row.item)
    classes = {known.name for known in store.state.classes()}
    labelled = _respelled([row for row in rows if row.label], classes)
    decisions = store.state.decisions(row.item for row in labelled)
    labelled, objects = import_boxes.with_objects_apart(store, labelled, decisions)
    for item, row in _one_for_each_item(labelled).items():
        assert row.source != "predicted"
        now = decisions.get(item)
        if now and now.label == row.label and (now.status in TRUSTED or row.source == "accepted"):
            plan.unchanged.append(item)
        elif not overrules(row.source, now and now.status, is_import=True):
            plan.conflicts.append(item)
        else:
            plan.replaced += [item] if now and now.label else []
            plan.changes.append(Change(row.source, file_of(item), row.label))
    plan.new_classes = sorted({str(c.label) for c in plan.changes} - classes)
    plan.class_edits = [Change("unvoided", label=n) for n in plan.new_classes if n in objects]


def _respelled(rows: list[IncomingLabel], classes: Iterable[str]) -> list[IncomingLabel]:
    """Drop guesses and tidy names. 'blue jay' joins the project's 'Blue Jay'."""
    tidy = []
    for row in rows:
        try:
            if row.source != "predicted":
                tidy.append(row._replace(label=class_name(row.label)))
        except InputError as error:
            raise InputError(f"{row.origin}: {error}") from None
    existing: dict[str, set[str]] = defaultdict(set)
    incoming: dict[str, set[str]] = defaultdict(set)
    for name in classes:
        existing[loosely(name)].add(name)
    for name in {row.label for row in tidy}:
        incoming[loosely(name)].add(name)
    # Where either side tells 'Aa' from 'aa', letter case means something and is kept.
    spelling = {
        min(names): min(existing[key])
        for key, names in incoming.items()
        if len(names) == len(existing[key]) == 1
    }
    return [row._replace(label=spelling.get(row.label, row.label)) for row in tidy]


def _one_for_each_item(rows: list[IncomingLabel]) -> dict[str, IncomingLabel]:
    first: dict[str, IncomingLabel] = {}
    for row in rows:
        other = first.setdefault(row.item, row)
        if other.label != row.label:
            raise InputError(
                f"{'A box in ' * bool(row.box)}{row.path!r} has two labels: {other.label!r} "
                f"({other.origin}) and {row.label!r} ({row.origin}). Keep one."
            )
    return first
