"""Which images to ask about: uncertainty-weighted coverage (after Bae et al.)."""

import heapq

import numpy as np

from fieldmark.engine.arrays import ALONE, UNLABELLED, Floats, Mask, sightings_by_class
from fieldmark.engine.learning.snapshot import Snapshot

# An answer reaches about as far as an image usually lies from its neighbour of this rank, or in a
# larger pool, from this share of the images.
REACHED, REACHED_SHARE = 14, 0.008
NARROWEST = 0.05
# The fewer the classes, the more the model overrates its best guess.
SOFTENING = 3
# Even a sure guess can be a class that nobody has named.
LEAST_DOUBT = 0.04
DISCOVERY = 5
# What is left of a question's worth once its burst has been answered, or is being asked about.
ANSWERED, BEING_ASKED = 0.25, 0.001


def choose(snapshot: Snapshot, count: int, asked: Mask) -> list[int]:
    """Greedily pick the images that bring the most doubtful images close to an answered one."""
    neighbours = snapshot.neighbours
    bursts = snapshot.bursts[: len(neighbours)]
    novelty = np.where(np.isin(bursts, snapshot.bursts[asked]) & (bursts != ALONE), ANSWERED, 1)
    beyond, asked = ~asked[len(neighbours) :], asked[: len(neighbours)]
    distances = 1 - snapshot.similarities.astype(np.float32)
    rank = max(REACHED, int(REACHED_SHARE * len(neighbours)))
    usual = float(np.median(distances[:, : rank + 1][:, -1]))
    kernel = np.exp(-distances / max(usual, NARROWEST))
    coverage = np.zeros(len(kernel), dtype=np.float32)
    np.maximum.at(coverage, neighbours[asked].ravel(), kernel[asked].ravel())
    doubt = _doubt(snapshot)

    def gain(rows: Mask | int) -> Floats:
        near = neighbours[rows]
        nearer = np.maximum(kernel[rows] - coverage[near], 0)
        return novelty[rows] * (nearer * doubt[near]).sum(axis=-1)

    queue = list(zip((-gain(~asked)).tolist(), np.flatnonzero(~asked).tolist(), strict=True))
    heapq.heapify(queue)
    chosen: list[int] = []
    while queue and len(chosen) < count:
        # Gains only fall, so a pick that still leads after a recount is the best.
        _, row = heapq.heappop(queue)
        recounted = (-float(gain(row)), row)
        if queue and recounted > queue[0]:
            heapq.heappush(queue, recounted)
        else:
            chosen.append(row)
            if bursts[row] != ALONE:
                novelty[bursts == bursts[row]] *= BEING_ASKED
            coverage[neighbours[row]] = np.maximum(coverage[neighbours[row]], kernel[row])
    if len(chosen) < count:
        chosen += (len(asked) + np.flatnonzero(beyond)[: count - len(chosen)]).tolist()
    return chosen


def _doubt(snapshot: Snapshot) -> Floats:
    probabilities = snapshot.probabilities[: len(snapshot.neighbours)]
    if probabilities.shape[1] < 2:
        return np.ones(len(probabilities), dtype=np.float32)
    # While most answers name a class for the first time (Good and Turing's estimate of the unseen),
    # the model's sureness means little, and plain coverage finds the missing classes fastest.
    known = snapshot.trained_on != UNLABELLED
    sizes = sightings_by_class(snapshot.trained_on[known], snapshot.bursts[known])
    unseen = float((sizes == 1).sum() / sizes.sum())
    softer = probabilities ** (1 / (1 + SOFTENING / len(sizes)))
    margins = (softer[:, 0] - softer[:, 1]) * probabilities.sum(axis=1) / softer.sum(axis=1)
    return 1 - margins + LEAST_DOUBT + DISCOVERY * unseen**3
