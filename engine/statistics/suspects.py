"""Labels that the other labels speak against: ridge regression, leaving out a burst at a time.

It is smoother than the model that guesses, which follows a wrong label to its neighbours.
"""

from collections.abc import Iterator

import numpy as np

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, siblings, sightings_by_class

RIDGE = 0.5
# Small classes are lifted a little, or their labels would all look doubtful.
CLASS_WEIGHTS = (0.7, 2)
CHUNK = 8192


def suspects(points: Floats, labels: Ints, bursts: Ints) -> tuple[Ints, Ints, Floats]:
    """Labelled rows, likeliest wrong first; each one's rival class; and the rival's lead."""
    rows = np.flatnonzero(labels != UNLABELLED)
    rows = rows[np.argsort(bursts[rows], kind="stable")]
    sizes = np.bincount(labels[rows])
    if len(sizes) < 2:
        return rows[:0], rows[:0], np.zeros(0)
    weights = np.clip(np.median(sizes) / sizes, *CLASS_WEIGHTS).astype(np.float32)

    def chunks() -> Iterator[tuple[Floats, Floats, Ints]]:
        for part in np.split(rows, range(CHUNK, len(rows), CHUNK)):
            inputs = np.pad(points[part].astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
            yield inputs, inputs * weights[labels[part], None], part

    scatter = RIDGE * np.eye(points.shape[1] + 1)
    sums = np.zeros((len(scatter), len(sizes)), dtype=np.float32)
    for inputs, weighted, part in chunks():
        scatter += inputs.T @ weighted
        sums += weighted.T @ (labels[part, None] == np.arange(len(sizes)))
    inverse, rivals, leads = np.linalg.inv(scatter).astype(np.float32), [], []
    for inputs, weighted, part in chunks():
        solved, own = inputs @ inverse, np.eye(len(sizes), dtype=np.float32)[labels[part]]
        misses = own - solved @ sums
        left_out = misses / (1 - (solved * weighted).sum(axis=1, keepdims=True))
        for burst in siblings(bursts[part]):
            own_share = solved[burst] @ weighted[burst].T
            left_out[burst] = np.linalg.solve(np.eye(len(burst)) - own_share, misses[burst])
        scores = own - left_out
        others = np.where(own, -np.inf, scores)
        rivals.append(others.argmax(axis=1))
        leads.append(others.max(axis=1) - scores[own > 0])
    lead = np.concatenate(leads)
    order = np.argsort(-lead, kind="stable")
    # A class's only sighting has nothing to agree with.
    order = order[sightings_by_class(labels[rows], bursts[rows])[labels[rows[order]]] > 1]
    return rows[order], np.concatenate(rivals)[order], lead[order]
