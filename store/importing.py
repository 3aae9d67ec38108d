"""Working out what an import would change, before anything is stored."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from fieldmark.store.class_folders import read_class_folders
from fieldmark.store.errors import InputError
from fieldmark.store.location import Store
from fieldmark.store.matching import PathMatcher
from fieldmark.store.records import TRUSTED, Change, IncomingLabel, class_name, loosely
from fieldmark.store.tables import read_labels

EXAMPLES_SHOWN = 5


@dataclass
class ImportPlan:
    changes: list[Change] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    guesses: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    def remarks(self) -> list[str]:
        """One line for each kind of row that was not simply added."""
        kinds = {
            "Already labelled the same": self.unchanged,
            "Replacing an earlier imported or accepted label": self.replaced,
            "Left out, because the project says something else, which is kept": self.conflicts,
            "Left out, because they are a model's guesses": self.guesses,
            "Left out, because they are not in this project": self.unknown,
        }
        return [
            f"{kind}: {len(paths):,} ({', '.join(paths[:EXAMPLES_SHOWN])}"
            f"{', ...' if len(paths) > EXAMPLES_SHOWN else ''})"
            for kind, paths in kinds.items()
            if paths
        ]


def plan_import(store: Store, source: Path) -> ImportPlan:
    files = {file.path: file for file in store.cache.files()}
    if source.is_dir():
        readable = [files[path] for path in store.cache.readable_paths()]
        rows, unknown = read_class_folders(source.resolve(), store.folder, readable)
    elif source.exists():
        rows, unknown = _matched(read_labels(source), PathMatcher(files, store.folder.root.name))
    else:
        raise InputError(f"No file or folder {source}.")
    if not rows:
        raise InputError(
            f"No image in {source.name} is in this project; the first is {unknown[0]!r}."
            if unknown
            else f"{source.name} holds no labels."
        )
    state = store.labels.state()
    plan = ImportPlan(unknown=unknown, guesses=[r.path for r in rows if r.source == "predicted"])
    for row in _one_for_each_image(_respelled(rows, state.classes)):
        assert row.source != "predicted"
        now = state.decisions.get(row.path)
        if now and now.status == "unusable":
            plan.conflicts.append(row.path)
            continue
        if now and now.label is not None:
            if now.label == row.label and (now.status in TRUSTED or row.source == "accepted"):
                plan.unchanged.append(row.path)
                continue
            if now.status == "expert" or (now.status in TRUSTED and row.source == "accepted"):
                plan.conflicts.append(row.path)
                continue
            plan.replaced.append(row.path)
        plan.changes.append(Change(row.source, store.folder.hashed(files[row.path]), row.label))
    return plan


def _matched(
    rows: list[IncomingLabel], matcher: PathMatcher
) -> tuple[list[IncomingLabel], list[str]]:
    matches = [(row, matcher.match(row)) for row in rows]
    known = [row._replace(path=path) for row, path in matches if path]
    return known, [row.path for row, path in matches if not path]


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
