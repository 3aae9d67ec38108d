"""What the Grid offers: guesses of one class to confirm, or a group of look-alikes to name."""

from collections import Counter
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints
from fieldmark.engine.learning.clusters import clusters

PAGE, GROUP = 48, 24
FULL_ENOUGH, SMALLEST_GROUP = 16, 6
CLASS_EXAMPLES = 8
# A fairly sure guess is borne out if, among its nearest images, enough are labelled the same and
# few were marked as odd.
FAIRLY_SURE, NEARBY, REJECTION_WEIGHT = 0.7, 20, 3
# Once a class has many labels, what only borders on them is more likely its look-alike.
SHARE_OF_CLASS, ALWAYS_ENOUGH = 0.2, 6


class Page(NamedTuple):
    kind: Literal["class", "cluster", "list"]
    paths: list[str]
    matching: int
    label: str | None = None
    examples: list[str] = []  # noqa: RUF012


def suggested_page(advice: Advice, rows: Ints) -> Page:
    """Guesses that labels nearby bear out, and failing enough of those, a group far from any.

    Confidence alone cannot tell: it is shared among the classes named so far, however few.
    """
    snapshot, guesses = advice.model.snapshot, advice.best[0][rows]
    near = snapshot.neighbours[:, :NEARBY][snapshot.anchors[rows]]
    ruled_out = np.full(len(advice.labels), UNLABELLED - 1)
    for row, classes in advice.standings.rejected.items():
        ruled_out[row] = advice.number(classes[-1])
    nearest, against = advice.labels[near], (ruled_out[near] == guesses[:, None]).sum(1)
    labelled, agreeing = (nearest != UNLABELLED).sum(1), (nearest == guesses[:, None]).sum(1)
    sizes = np.bincount(advice.labels + 1, minlength=len(advice.classes) + 1)[guesses + 1]
    enough = np.clip(SHARE_OF_CLASS * sizes, 1, ALWAYS_ENOUGH)
    is_backed = (agreeing >= enough) & (against * REJECTION_WEIGHT < agreeing)
    page = class_page(advice, rows[is_backed & (advice.best[1][rows] >= FAIRLY_SURE)])
    size = len(page.paths) if page else 0
    # With no guess borne out, any group is better than a page of doubtful ones.
    for unlike in (rows[labelled < enough], rows[: 0 if page else None]):
        group = group_page(advice, unlike) if size < FULL_ENOUGH and len(unlike) else None
        if group and len(group.paths) >= max(size + 1, SMALLEST_GROUP):
            return group._replace(matching=len(rows))
    page = page or class_page(advice, rows) or group_page(advice, rows)
    return page._replace(matching=len(rows))


def class_page(advice: Advice, rows: Ints) -> Page | None:
    """The class with the most likely-right guesses waiting, its likeliest strangers first."""
    if not len(rows := rows[advice.best[0][rows] != UNLABELLED]):
        return None
    labels, confidences = (part[rows] for part in advice.best)
    best = int(np.bincount(labels, confidences**2).argmax())
    members = rows[labels == best][np.argsort(confidences[labels == best], kind="stable")]
    # The surest fill the page, so that a doubtful tail waits for a better model.
    label, paths = advice.name(best), advice.items_at(members[-PAGE:])
    return Page("class", paths, len(rows), label, class_examples(advice, label))


def group_page(advice: Advice, rows: Ints) -> Page:
    """The heart of the best cluster to name: large, tight, and with few labels in it."""
    cluster, similarity = _clusters(advice.model)
    labels_in = Counter(cluster[advice.standings.class_ids > 0].tolist())
    sizes = np.bincount(cluster[rows])
    tightness = np.bincount(cluster[rows], similarity[rows]) / np.maximum(sizes, 1)
    worth = np.minimum(sizes, GROUP) * tightness**4
    best = max(np.flatnonzero(sizes).tolist(), key=lambda c: (not labels_in[c], worth[c]))
    members = rows[cluster[rows] == best]
    heart = members[np.argsort(similarity[members])][-GROUP:]
    return Page("cluster", advice.items_at(heart), len(rows))


def class_examples(advice: Advice, label: str) -> list[str]:
    first = advice.items_at(np.flatnonzero(advice.labels == advice.number(label))[:CLASS_EXAMPLES])
    pinned = advice.pinned[advice.known.id_of(label) or 0]
    return list(dict.fromkeys(pinned + first))[:CLASS_EXAMPLES]


@lru_cache(maxsize=1)
def _clusters(model: Model) -> tuple[Ints, Floats]:
    snapshot = model.snapshot
    cluster, similarity = clusters(snapshot.points[: len(snapshot.neighbours)])
    return cluster[snapshot.anchors], similarity[snapshot.anchors]
