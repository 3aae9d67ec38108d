"""Working out what an import would change, before anything is stored."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats.reading import read_source
from fieldmark.store.labels.rules import overrules
from fieldmark.store.labels.state import KEPT_ROWS
from fieldmark.store.records import TRUSTED, Change, IncomingLabel, class_name, loosely
from fieldmark.store.words import tallied

NO_LABELS = "It has no labels, so only its columns are imported."


@dataclass
class ImportPlan:
    changes: list[Change] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    blank: list[str] = field(default_factory=list)
    several: list[str] = field(default_factory=list)
    columns: list[Change] = field(default_factory=list)
    column_names: list[str] = field(default_factory=list)
    new_classes: list[str] = field(default_factory=list)
    has_labels: bool = True

    def remarks(self) -> list[str]:
        """One line for each kind of row that was not simply added."""
        kinds = {
            "New classes": self.new_classes,
            "Columns kept with the images": self.column_names,
            "Already labelled the same": self.unchanged,
            "Replacing an earlier imported or accepted label": self.replaced,
            "Left out, because the project says something else, which is kept": self.conflicts,
            "Left out, because they are a model's guesses": self.guesses,
            "Left out, because they are not in this project": self.unknown,
            "Left unlabelled, because they have no label there": self.blank * self.has_labels,
            "Left unlabelled, because they have several classes there": self.several,
        }
        return [NO_LABELS] * (not self.has_labels) + tallied(kinds)


def plan_import(
    store: Store, source: Path, path_column: str | None, label_column: str | None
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
    if not any(row.label or row.columns for row in rows):
        raise InputError(f"{source.name} holds no labels.")
    decisions, kept = (
        store.state.decisions(row.path for row in rows),
        store.state.columns(with_kept_rows=True),
    )
    classes = {known.name for known in store.state.classes()}
    plan = ImportPlan(unknown=unknown, has_labels=any(row.label or row.has_several for row in rows))
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for row in rows:
        for name, text in row.columns.items():
            if columns[row.path].setdefault(name, text) != text:
                raise InputError(f"{row.origin} gives {row.path!r} a second {name!r}. Keep one.")
        if not row.label:
            (plan.several if row.has_several else plan.blank).append(row.path)
        elif row.source == "predicted":
            plan.guesses.append(row.path)
    for path, cells in columns.items():
        if not cells.items() <= kept.get(path, {}).items():
            files[path] = store.folder.identified(files[path])
            plan.columns.append(Change("noted", files[path], text=json.dumps(cells)))
    plan.column_names = list(
        dict.fromkeys(name for cells in columns.values() for name in cells if name != KEPT_ROWS)
    )
    for row in _one_for_each_image(_respelled([r for r in rows if r.label], classes)):
        assert row.source != "predicted"
        now = decisions.get(row.path)
        if now and now.label == row.label and (now.status in TRUSTED or row.source == "accepted"):
            plan.unchanged.append(row.path)
        elif not overrules(row.source, now and now.status, is_import=True):
            plan.conflicts.append(row.path)
        else:
            plan.replaced += [row.path] if now and now.label else []
            file = store.folder.identified(files[row.path])
            plan.changes.append(Change(row.source, file, row.label))
    plan.new_classes = sorted({str(c.label) for c in plan.changes} - classes)
    return plan


def carry_out(store: Store, plan: ImportPlan, annotator: str) -> None:
    """What experts have labelled since the plan was made stands, and joins its conflicts."""
    with store.log.transaction():
        now = store.state.decisions(c.file.path for c in plan.changes if c.file)
        planned, plan.changes = plan.changes, []
        for change in planned:
            assert change.file
            said = now.get(change.file.path)
            if overrules(change.kind, said and said.status, is_import=True):
                plan.changes.append(change)
            else:
                plan.conflicts.append(change.file.path)
        store.log.record(plan.changes + plan.columns, annotator=annotator, kind="import")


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


def _one_for_each_image(rows: list[IncomingLabel]) -> list[IncomingLabel]:
    first: dict[str, IncomingLabel] = {}
    for row in rows:
        other = first.setdefault(row.path, row)
        if other.label != row.label:
            raise InputError(
                f"{row.path!r} has two labels: {other.label!r} ({other.origin}) "
                f"and {row.label!r} ({row.origin}). Keep one."
            )
    return list(first.values())
