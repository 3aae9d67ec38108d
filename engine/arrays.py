"""Names and small helpers for the arrays that the engine passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]

UNLABELLED = -1
# In place of the number of its burst, for an image that is in none.
ALONE = -1
MOST_SIBLINGS = 256


def unit_length(rows: Floats) -> Floats:
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)


def top_k(scores: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's k highest scores, highest first."""
    columns = np.argsort(-scores, axis=1, kind="stable")[:, :k]
    return columns, np.take_along_axis(scores, columns, axis=1)


def balanced_sample(labels: Ints, count: int) -> Ints:
    """At most `count` labelled rows. Where some must go, the largest classes give way first."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels != UNLABELLED))
    rows = rows[_order(labels[rows])]
    sizes = np.bincount(labels[rows])
    place_in_class = np.arange(len(rows)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return rows[_order(place_in_class)[: max(count, labels.max() + 1)]]


def siblings(bursts: Ints) -> list[Ints]:
    """The rows of each burst that has several. A very long one comes in parts."""
    rows = np.flatnonzero(bursts != ALONE)
    rows = rows[np.argsort(bursts[rows], kind="stable")]
    return [
        burst[at : at + MOST_SIBLINGS]
        for burst in np.split(rows, np.flatnonzero(np.diff(bursts[rows])) + 1)
        for at in range(0, len(burst) - 1, MOST_SIBLINGS)
    ]


def sightings(bursts: Ints) -> Ints:
    """The same numbers, with one of its own for each image that is alone."""
    return np.where(bursts == ALONE, bursts.max(initial=0) + 1 + np.arange(len(bursts)), bursts)


def sightings_by_class(labels: Ints, bursts: Ints) -> Ints:
    """For labelled images: the size of each class, if a burst counts once."""
    classes = labels.max() + 1
    return np.bincount(np.unique(sightings(bursts) * classes + labels) % classes)


def _order(numbers: Ints) -> Ints:
    # In 16 bits NumPy sorts by radix, in linear time.
    return np.argsort(numbers.astype(np.min_scalar_type(numbers.max(initial=0))), kind="stable")
