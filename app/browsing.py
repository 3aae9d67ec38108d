"""Pages of images for the grid: one predicted class, a cluster, look-alikes, or a filtered list."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np

from fieldmark.app.advice import Advice
from fieldmark.app.model import Model
from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.layout import clusters
from fieldmark.store.cache import Cache

PAGE = 48
CLASS_EXAMPLES = 8
Showing = Literal[
    "suggested", "clusters", "labelled", "skipped", "unsure", "unusable", "disputed", "all"
]


@dataclass(frozen=True)
class Filters:
    showing: Showing = "suggested"
    label: str = ""
    min_confidence: float = 0
    max_confidence: float = 1
    folder: str = ""
    taken_from: str = ""
    taken_to: str = ""
    annotator: str = ""
    like: str = ""
    """A path: order by likeness to this image."""
    among: list[str] | None = None
    """Only these paths, such as a region of the map."""


@dataclass(frozen=True)
class Page:
    kind: Literal["class", "cluster", "list"]
    paths: list[str]
    matching: int
    label: str | None = None
    examples: list[str] = field(default_factory=list)


def next_page(advice: Advice, cache: Cache, filters: Filters, *, without: Collection[str]) -> Page:
    paths = [path for path in _matching(advice, cache, filters) if path not in without]
    examples = class_examples(advice, filters.label)
    if filters.like in advice.model.rows:
        points, rows = advice.model.snapshot.points, advice.model.rows
        likeness = points.astype(np.float32) @ points[rows[filters.like]].astype(np.float32)
        paths.sort(key=lambda path: -likeness[rows[path]])
        return Page("list", paths[:PAGE], len(paths), examples=[filters.like])
    if not paths or filters.showing not in ("suggested", "clusters"):
        return Page("list", paths[:PAGE], len(paths), examples=examples)
    guessed = [path for path in paths if path in advice.guesses]
    if filters.showing == "clusters" or not guessed:
        return _cluster_page(advice, paths)
    return _class_page(advice, guessed)


def class_examples(advice: Advice, label: str) -> list[str]:
    own = [p for p, name in advice.state.labels.items() if name == label and p in advice.model.rows]
    return list(dict.fromkeys(advice.pinned(label) + own))[:CLASS_EXAMPLES]


def _matching(advice: Advice, cache: Cache, filters: Filters) -> list[str]:
    state, among = advice.state, set(filters.among or ())
    paths = [p for p in _with_status(advice, filters.showing) if p in advice.model.rows]
    if filters.among is not None:
        paths = [path for path in paths if path in among]
    if filters.folder:
        paths = [path for path in paths if path.startswith(f"{filters.folder}/")]
    if filters.annotator:
        signed = {path for path, d in state.decisions.items() if d.annotator == filters.annotator}
        paths = [path for path in paths if path in signed]
    if filters.taken_from or filters.taken_to:
        taken = cache.taken_between(filters.taken_from, filters.taken_to)
        paths = [path for path in paths if path in taken]
    if filters.label or (filters.min_confidence, filters.max_confidence) != (0, 1):
        known = advice.guesses | {path: (label, 1.0) for path, label in state.labels.items()}
        paths = [
            path
            for path in paths
            if path in known
            and filters.label in ("", known[path][0])
            and filters.min_confidence <= known[path][1] <= filters.max_confidence
        ]
    return paths


def _with_status(advice: Advice, showing: Showing) -> list[str]:
    decisions = advice.state.decisions
    match showing:
        case "all":
            return sorted(advice.model.paths)
        case "suggested" | "clusters":
            settled = {path for path, d in decisions.items() if d.status != "skipped"}
            return [path for path in advice.model.paths if path not in settled]
        case "labelled":
            return list(reversed(advice.state.labels))
        case "disputed":
            return [path for path, d in decisions.items() if d.dissent and d.dissent[1] != d.label]
        case _:
            return [path for path, d in decisions.items() if d.status == showing]


def _class_page(advice: Advice, paths: list[str]) -> Page:
    """The class with the most likely-right guesses waiting, its likeliest strangers first."""
    worth: dict[str, float] = defaultdict(float)
    for path in paths:
        label, probability = advice.guesses[path]
        worth[label] += probability**2
    label = max(worth, key=lambda name: worth[name])
    members = [path for path in paths if advice.guesses[path][0] == label]
    members.sort(key=lambda path: advice.guesses[path][1])
    # The surest fill the page, so that a doubtful tail waits for a better model.
    return Page("class", members[-PAGE:], len(paths), label, class_examples(advice, label))


def _cluster_page(advice: Advice, paths: list[str]) -> Page:
    """The best cluster to name: large, tight, and with few labels in it."""
    cluster, similarity = _clusters(advice.model)
    rows = np.array([advice.model.rows[path] for path in paths])
    labels_in = Counter(cluster[advice.mask(advice.state.labels)].tolist())
    sizes = np.bincount(cluster[rows])
    tightness = np.bincount(cluster[rows], similarity[rows]) / np.maximum(sizes, 1)
    worth = np.minimum(sizes, PAGE) * tightness**4
    best = max(np.flatnonzero(sizes).tolist(), key=lambda c: (not labels_in[c], worth[c]))
    members = rows[cluster[rows] == best]
    members = members[np.argsort(similarity[members])][-PAGE:]
    return Page("cluster", [advice.model.paths[row] for row in members], len(paths))


@lru_cache(maxsize=1)
def _clusters(model: Model) -> tuple[Ints, Floats]:
    return clusters(model.snapshot.points)
