"""Letting the labels say which of two ways to place the images predicts them better."""

import numpy as np

from fieldmark.engine.arrays import Floats, Ints, balanced_sample, sightings, unit_length
from fieldmark.engine.learning.kernel import KernelRegression

MOST_JUDGES = 1000
# Asked-for labels are the hard cases, so a small lead on them says little of the pool.
CLEARLY = 3


class Jury:
    """Labelled images, each predicted from the labels outside its own burst."""

    def __init__(self, labels: Ints, bursts: Ints) -> None:
        self.rows = balanced_sample(labels, MOST_JUDGES)
        self.labels, self.bursts = labels[self.rows], bursts[self.rows]
        self._votes = np.unique(sightings(self.bursts), return_inverse=True)[1]
        self.size = int(self._votes.max(initial=-1)) + 1
        """A burst counts once."""

    def errors(self, points: Floats) -> Floats:
        """From a point for each of `rows`, an error for each vote."""
        residuals = KernelRegression(points, self.labels).left_out_residuals(self.bursts)
        return np.bincount(self._votes, np.square(residuals).sum(axis=1)) / np.bincount(self._votes)

    def clearly_prefers(self, vectors: Floats, others: Floats) -> bool:
        """Between two sets of the backbone's vectors for `rows`."""
        first, second = (
            self.errors(unit_length(own - own.mean(axis=0, dtype=np.float32)))
            for own in (vectors, others)
        )
        return lead(first, second) > CLEARLY


def lead(errors: Floats, others: Floats) -> float:
    """By how many standard errors the first are lower."""
    gains = others - errors
    return float(gains.mean() * len(gains) ** 0.5 / max(gains.std(), 1e-9))
