"""Images that are all but the same picture: resized, saved again, or shot a moment apart."""

import numpy as np

from fieldmark.engine.arrays import Floats, Ints, unit_length
from fieldmark.engine.learning.neighbours import Index

CANDIDATES = 10
SAMPLE = 5000
CHUNK = 16_384
# Needed, but not enough: in a narrow pool, all look-alikes are as alike as this.
ALIKE = 0.9
# How far from the pool's usual likeness of neighbours towards sameness, and the most that is asked.
TOWARDS_SAME = 0.52
ALWAYS_ENOUGH = 0.8


def near_duplicates(vectors: Floats) -> Ints:
    """[pairs, 2] rows, from the backbone's vectors in random order."""
    sample = vectors[:SAMPLE].astype(np.float32)
    centre = sample.mean(axis=0)
    variances, directions = np.linalg.eigh((sample - centre).T @ (sample - centre))
    # Evened out, the fine detail that tells two specimens apart counts as much as their kind.
    matrix = directions / np.sqrt(np.maximum(variances, 0) + 0.1 * variances.mean() + 1e-9)
    starts = range(0, len(vectors), CHUNK)
    points = np.empty(vectors.shape, dtype=np.float16)
    for at in starts:
        points[at : at + CHUNK] = unit_length((vectors[at : at + CHUNK] - centre) @ matrix)
    index, pairs = Index(points, probes=2), []
    usual = max(float(np.median(index.nearest(points[:SAMPLE], CANDIDATES)[1][:, -1])), 0)
    enough = min(usual + TOWARDS_SAME * (1 - usual), ALWAYS_ENOUGH)
    for at in starts:
        rows, similarities = index.nearest(points[at : at + CHUNK], CANDIDATES)
        own, place = np.nonzero(similarities > enough)
        found = np.stack([own + at, rows[own, place]], axis=1)
        found = found[found[:, 0] != found[:, 1]]
        first, second = unit_length(vectors[found.T].astype(np.float32))
        pairs.append(found[(first * second).sum(axis=1) > ALIKE])
    return np.vstack(pairs)
