"""The linear map from an image's descriptors to the space where images are compared."""

from typing import NamedTuple

import numpy as np
import torch

from fieldmark.engine.arrays import Floats, unit_length
from fieldmark.engine.backbone.descriptors import Descriptors

COMPONENTS = 256
PRIOR_IMAGES = 500
SAMPLE = 4000
CHUNK = 8192
POWER = 0.3


class Whitening(NamedTuple):
    centre: Floats
    matrix: Floats

    def __call__(self, descriptors: Descriptors) -> Floats:
        parts = [
            (np.hstack(descriptors.take(slice(at, at + CHUNK)), dtype=np.float32) - self.centre)
            @ self.matrix
            for at in range(0, len(descriptors.vectors), CHUNK)
        ]
        return unit_length(np.vstack(parts))


def playing_down(scatter: Floats, shrinkage: float) -> Floats:
    """A linear map that evens out a nuisance, given its scatter matrix. Shrinkage softens it."""
    variances, directions = np.linalg.eigh(scatter)
    return directions / np.sqrt(np.maximum(variances, 0) / max(variances.mean(), 1e-12) + shrinkage)


def fit_whitenings(descriptors: Descriptors) -> tuple[Whitening, Whitening]:
    """One map that reads the vector alone, and one that gives the covariance equal weight."""
    sample = descriptors.take(
        np.random.default_rng(0).permutation(len(descriptors.vectors))[:SAMPLE]
    )
    (vector_centre, first), (covariance_centre, second) = map(_partly_whiten, sample)
    centre = np.concatenate([vector_centre, covariance_centre])
    alone = np.pad(first, ((0, len(second)), (0, 0)))
    return Whitening(centre, alone), Whitening(
        centre, np.hstack([alone, np.pad(second, ((len(first), 0), (0, 0)))])
    )


def _partly_whiten(block: Floats) -> tuple[Floats, Floats]:
    """Principal directions, scaled part of the way towards equal variance."""
    values = torch.from_numpy(block).float()
    centre = values.mean(0)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        _, spread, directions = torch.svd_lowrank(
            values - centre, min(COMPONENTS + 32, *values.shape), niter=2
        )
    # In a small pool, the last directions describe single images.
    kept = min(COMPONENTS, max(len(values) // 4, min(len(values) - 1, 8), 1))
    variances = spread[:kept].square() / len(values) + 1e-6
    # The fewer the images, the less their weak directions are trusted.
    scales = (variances + variances.mean() * PRIOR_IMAGES / len(values)) ** -POWER
    matrix = directions[:, :kept] * scales / (variances * scales**2).sum().sqrt()
    return centre.numpy(), matrix.numpy()
