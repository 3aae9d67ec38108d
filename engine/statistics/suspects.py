"""Labels that the other labels speak against: ridge regression, leaving out one at a time.

It is smoother than the model that guesses, which follows a wrong label to its neighbours.
"""

from collections.abc import Iterator

import numpy as np

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints

RIDGE = 0.5
# Small classes are lifted a little, or their labels would all look doubtful.
CLASS_WEIGHTS = (0.7, 2)
CHUNK = 8192


def suspects(points: Floats, labels: Ints) -> tuple[Ints, Ints, Floats]:
    """Labelled rows, likeliest wrong first; each one's rival class; and the rival's lead."""
    rows = np.flatnonzero(labels != UNLABELLED)
    sizes = np.bincount(labels[rows])
    if len(sizes) < 2:
        return rows[:0], rows[:0], np.zeros(0)
    weights = np.clip(np.median(sizes) / sizes, *CLASS_WEIGHTS).astype(np.float32)

    def chunks() -> Iterator[tuple[Floats, Floats, Ints]]:
        for part in np.split(rows, range(CHUNK, len(rows), CHUNK)):
            inputs = np.pad(points[part].astype(np.float32), ((0, 0), (0, 1)), constant_values=1)
            yield inputs, inputs * weights[labels[part], None], labels[part]

    scatter = RIDGE * np.eye(points.shape[1] + 1)
    sums = np.zeros((len(scatter), len(sizes)), dtype=np.float32)
    for inputs, weighted, own in chunks():
        scatter += inputs.T @ weighted
        sums += weighted.T @ (own[:, None] == np.arange(len(sizes)))
    inverse, rivals, leads = np.linalg.inv(scatter).astype(np.float32), [], []
    for inputs, weighted, own in chunks():
        solved, places = inputs @ inverse, np.arange(len(own))
        scores, own_share = solved @ sums, (solved * weighted).sum(axis=1)
        for_own = scores[places, own] - own_share
        scores[places, own] = -np.inf
        rivals.append(scores.argmax(axis=1))
        leads.append((scores.max(axis=1) - for_own) / (1 - own_share))
    lead = np.concatenate(leads)
    order = np.argsort(-lead, kind="stable")
    # A class's only example has nothing to agree with.
    order = order[sizes[labels[rows[order]]] > 1]
    return rows[order], np.concatenate(rivals)[order], lead[order]
