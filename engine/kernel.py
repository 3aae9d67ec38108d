"""Kernel regression on the labelled images. Far from all of them, it prefers no class."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from fieldmark.engine.arrays import Floats, Ints

STEEPNESS = 1.2
RIDGE = 0.05
TEMPERATURE = 0.07
CHUNK = 4096


class KernelRegression:
    def __init__(self, supports: Floats, labels: Ints) -> None:
        self._supports = supports
        targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        self._mean = targets.mean(axis=0)
        ridge = RIDGE * np.eye(len(labels), dtype=np.float32)
        self._factor = cho_factor(self._kernel(supports) + ridge)
        self._weights = cho_solve(self._factor, targets - self._mean)

    def _kernel(self, points: Floats) -> Floats:
        return np.exp(STEEPNESS * (points @ self._supports.T - 1))

    def scores(self, points: Floats) -> Floats:
        """[points, classes], on the scale of log probabilities."""
        chunks = (points[at : at + CHUNK] for at in range(0, len(points), CHUNK))
        fitted = np.vstack([self._kernel(chunk) @ self._weights for chunk in chunks]) + self._mean
        return fitted / TEMPERATURE

    def left_out_errors(self) -> Floats:
        """Each support's squared error had it been left out, in closed form."""
        inverse = cho_solve(self._factor, np.eye(len(self._supports), dtype=np.float32))
        return np.square(self._weights / inverse.diagonal()[:, None]).sum(axis=1)
