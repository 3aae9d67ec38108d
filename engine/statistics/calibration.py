"""Turning the model's own confidence into the chance of being right (Platt scaling)."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fieldmark.engine.arrays import Floats, Mask

EDGE = 1e-4
SLOPE_SPREAD = 0.3
SHIFT_SPREAD = 0.8
LEAST_SLOPE = 0.05
FADING = 3


class Calibration(NamedTuple):
    """The defaults, which hold before any check, change nothing."""

    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, confidences: Floats) -> Floats:
        return expit(self.slope * _log_odds(confidences) + self.shift)

    def ranked(self, probabilities: Floats) -> Floats:
        """[images, classes], best first. The runners-up share what the best has left."""
        best = self(probabilities[:, :1])
        others = probabilities[:, 1:] * (1 - best) / np.maximum(1 - probabilities[:, :1], 1e-6)
        return np.hstack([best, np.minimum(others, np.minimum(best, 1 - best))])


def calibrate(confidences: Floats, is_right: Mask, counts: Floats | float = 1) -> Calibration:
    """Fit to randomly drawn guesses. A prior keeps a few checks from swinging it far."""
    features = np.stack([_log_odds(confidences), np.ones(len(confidences))], axis=1)
    prior, precision = np.array(Calibration()), np.diag([SLOPE_SPREAD**-2, SHIFT_SPREAD**-2])
    # Steps under a bound on the curvature, which unlike Newton's cannot overshoot.
    step = np.linalg.inv((counts * features.T) @ features / 4 + precision)
    weights = prior
    for _ in range(300):
        residuals = counts * (is_right - expit(features @ weights))
        change = step @ (features.T @ residuals - precision @ (weights - prior))
        weights = weights + change
        if np.abs(change).max() < 1e-4:
            break
    return Calibration(max(float(weights[0]), LEAST_SLOPE), float(weights[1]))


def worth_now(labels_then: int, labels_now: int) -> float:
    """How much a check still counts. A model with many more labels errs in other ways."""
    return min(labels_then / max(labels_now, 1), 1) ** FADING


def _log_odds(confidences: Floats) -> Floats:
    return logit(np.clip(confidences, EDGE, 1 - EDGE))
