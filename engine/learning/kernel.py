"""Kernel regression on the labelled images. Far from all of them, it prefers no class."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import strtri

from fieldmark.engine.arrays import Floats, Ints, siblings

STEEPNESS = 1.2
RIDGE = 0.05
TEMPERATURE = 0.07
CHUNK = 4096


class KernelRegression:
    def __init__(self, supports: Floats, labels: Ints) -> None:
        self._supports = supports
        self._targets = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        self.mean = self._targets.mean(axis=0)
        ridge = RIDGE * np.eye(len(labels), dtype=np.float32)
        self._factor = cho_factor(self._kernel(supports) + ridge)
        self.weights = cho_solve(self._factor, self._targets - self.mean)

    def _kernel(self, points: Floats) -> Floats:
        kernel = points @ (STEEPNESS * self._supports.T)
        kernel -= STEEPNESS
        return np.exp(kernel, out=kernel)

    def scores(self, points: Floats) -> Floats:
        """[points, classes], on the scale of log probabilities."""
        chunks = (points[at : at + CHUNK] for at in range(0, len(points), CHUNK))
        fitted = np.vstack([self._kernel(chunk) @ self.weights for chunk in chunks]) + self.mean
        return fitted / TEMPERATURE

    def left_out_residuals(self, bursts: Ints) -> Floats:
        """[supports, classes]: each one's error, had it and its burst been left out."""
        inverse_factor, _ = strtri(np.triu(self._factor[0]))
        residuals = self.weights / np.square(inverse_factor).sum(axis=1, keepdims=True)
        for rows in siblings(bursts):
            own = inverse_factor[rows]
            residuals[rows] = np.linalg.solve(own @ own.T, self.weights[rows])
        return residuals

    def left_out_scores(self, bursts: Ints) -> Floats:
        return (self._targets - self.left_out_residuals(bursts)) / TEMPERATURE
