"""The Grid's filters, and the page that they lead to."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.app.quality.class_figures import ClassReport
from fieldmark.app.quality.site_figures import at_site
from fieldmark.app.screens.pages import (
    PAGE,
    Page,
    class_examples,
    class_page,
    group_page,
    suggested_page,
)
from fieldmark.engine.arrays import UNLABELLED, Ints, Mask
from fieldmark.store.cache.cache import Cache
from fieldmark.store.labels.state import cells_of
from fieldmark.store.records import TRUSTED

MOST_COMPARED = 10_000
Showing = Literal[
    "suggested",
    "clusters",
    "labelled",
    "accepted",
    "skipped",
    "unsure",
    "unusable",
    "disputed",
    "all",
]


@dataclass(frozen=True)
class Filters:
    showing: Showing = "suggested"
    label: str = ""
    min_confidence: float = 0
    max_confidence: float = 1
    folder: str = ""
    site: str = ""
    taken_from: str = ""
    taken_to: str = ""
    annotator: str = ""
    column: tuple[str, str] | None = None
    """The name of an imported column, and a value."""
    mistaken_for: str = ""
    """A class: order by the chance of really being it."""
    like: str = ""
    """A path: order by likeness to this image."""
    among: list[str] | None = None
    """Only these paths, such as a region of the map."""


def next_page(advice: Advice, filters: Filters, *, without: Collection[str]) -> Page:
    rows = _with_status(advice, filters.showing)
    if filters.label and filters.mistaken_for:
        cell = ClassReport(advice).members(filters.label, filters.mistaken_for)
        rows, filters = np.intersect1d(rows, cell), replace(filters, label="")
    rows = rows[_passing(advice, filters)[rows]]
    # An image that awaits a check must not be seen beside its guess.
    rows = rows[~advice.mask([*without, *advice.awaited])[rows]]
    examples = class_examples(advice, filters.label)
    if filters.like in advice.model.rows:
        rows, examples = _most_alike_first(advice.model, rows, filters.like), [filters.like]
    elif filters.mistaken_for:
        rows = rows[np.argsort(-advice.chance_of(filters.mistaken_for)[rows], kind="stable")]
        examples = class_examples(advice, filters.mistaken_for)
    elif len(rows) and filters.showing == "clusters":
        return group_page(advice, rows)
    elif len(rows) and filters.showing == "suggested":
        # Whoever asks for a class's guesses, or for doubtful ones, wants them all.
        wants_all = filters.label or (filters.min_confidence, filters.max_confidence) != (0, 1)
        return (class_page(advice, rows) if wants_all else None) or suggested_page(advice, rows)
    return Page("list", advice.items_at(rows[:PAGE]), len(rows), examples=examples)


def _with_status(advice: Advice, showing: Showing) -> Ints:
    match showing:
        case "all":
            return _by_path(advice.model)
        case "suggested" | "clusters":
            return np.flatnonzero(advice.standings.are(None, "skipped"))
        case "labelled":
            return advice.rows_with(*TRUSTED)[::-1]
        case "disputed":
            return advice.rows_of(advice.store.state.disputed())
        case _:
            return advice.rows_with(showing)


def _passing(advice: Advice, filters: Filters) -> Mask:
    state, cache, model = advice.store.state, advice.store.cache, advice.model
    class_ids = advice.standings.class_ids
    passing = np.ones(len(model.items), dtype=bool)
    if filters.among is not None:
        passing &= advice.mask(filters.among)
    if filters.folder:
        passing &= _in_folder(model, filters.folder)
    if filters.site:
        passing &= at_site(advice, filters.site)
    if filters.annotator:
        passing &= advice.mask(state.signed_by(filters.annotator))
    if filters.taken_from or filters.taken_to:
        passing &= _taken_between(model, cache, filters.taken_from, filters.taken_to)
    if filters.column:
        name, value = filters.column
        columns = state.columns()
        passing &= np.array([cells_of(columns, item).get(name) == value for item in model.items])
    if filters.label:
        labelled = class_ids == advice.known.id_of(filters.label)
        passing &= labelled | advice.guessed_as(filters.label)
    if (filters.min_confidence, filters.max_confidence) != (0, 1):
        sure = np.where(advice.best[0] == UNLABELLED, np.nan, advice.confidences)
        sure[class_ids > 0] = 1
        passing &= (filters.min_confidence <= sure) & (sure <= filters.max_confidence)
    return passing


def _most_alike_first(model: Model, rows: Ints, path: str) -> Ints:
    points, anchors = model.snapshot.points, model.snapshot.anchors
    point = points[model.rows[path]].astype(np.float32)
    if len(rows) > MOST_COMPARED:
        by_anchor = points[: len(model.snapshot.neighbours)].astype(np.float32) @ point
        rows = rows[np.argpartition(-by_anchor[anchors[rows]], MOST_COMPARED)[:MOST_COMPARED]]
    return rows[np.argsort(-(points[rows].astype(np.float32) @ point), kind="stable")]


@lru_cache(maxsize=1)
def _by_path(model: Model) -> Ints:
    return np.array([row for _, row in sorted(model.rows.items())], dtype=int)


@lru_cache(maxsize=1)
def _in_folder(model: Model, folder: str) -> Mask:
    return np.array([path.startswith(f"{folder}/") for path in model.items])


@lru_cache(maxsize=1)
def _taken_between(model: Model, cache: Cache, first_day: str, last_day: str) -> Mask:
    return np.isin(model.file_ids, cache.taken_between(first_day, last_day))
