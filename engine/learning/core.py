"""Which images of a large pool to learn from. The others are placed among them afterwards."""

import numpy as np

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, balanced_sample

CORE = 10_000
MOST_LABELLED = 6000
MOST_STRANGERS = 1000


def core_first(labels: Ints, familiarity: Floats) -> tuple[Ints, int]:
    """An order of the rows, which come shuffled, and how many at its start form the core.

    Beside the labelled images and a random sample, the core holds those that the last model found
    least familiar, so that a class too rare for the sample is still asked about.
    """
    if len(labels) <= CORE:
        return np.arange(len(labels)), len(labels)
    is_core = np.zeros(len(labels), dtype=bool)
    is_core[balanced_sample(labels, MOST_LABELLED)] = True
    known = np.flatnonzero((labels == UNLABELLED) & np.isfinite(familiarity))
    is_core[known[np.argsort(familiarity[known], kind="stable")[:MOST_STRANGERS]]] = True
    is_core[np.flatnonzero(~is_core)[: max(CORE - is_core.sum(), 0)]] = True
    return np.argsort(~is_core, kind="stable"), int(is_core.sum())
