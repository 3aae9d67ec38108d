"""Labels that the rest of the evidence speaks against."""

import numpy as np

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints
from fieldmark.engine.snapshot import Snapshot


def suspects(snapshot: Snapshot) -> tuple[Ints, Ints, Floats]:
    """Labelled rows, likeliest wrong first; each one's rival class; and the odds for the rival."""
    labels = snapshot.trained_on
    rows = np.flatnonzero(labels != UNLABELLED)
    # A class's only example has nothing to agree with.
    rows = rows[np.bincount(labels[rows])[labels[rows]] > 1]
    if not len(rows) or snapshot.guesses.shape[1] < 2:
        return rows[:0], rows[:0], np.zeros(0)
    guesses, probabilities = snapshot.guesses[rows], snapshot.probabilities[rows]
    is_own = guesses == labels[rows, None]
    own = np.maximum((probabilities * is_own).sum(axis=1), probabilities[:, -1] * ~is_own.any(1))
    rival = (np.arange(len(rows)), is_own[:, 0].astype(int))
    odds = probabilities[rival] / np.maximum(own, 1e-9)
    order = np.argsort(-odds, kind="stable")
    return rows[order], guesses[rival][order], odds[order]
