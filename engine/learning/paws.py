"""PAWS soft nearest neighbours (Assran et al. 2021): labels that count without any training."""

import numpy as np
from scipy.special import softmax

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.learning.neighbours import nearest

TEMPERATURE = 0.05
NEAREST_SUPPORTS = 128


def attention(queries: Floats, supports: Floats, support_labels: Ints) -> tuple[Ints, Floats]:
    """Each query's nearest supports, and weights over them that sum to one.

    Supports are class-balanced: each counts as one over the size of its class, as it would on
    average if equally many were drawn from every class.
    """
    rows, similarities = nearest(queries, supports, NEAREST_SUPPORTS)
    class_sizes = np.bincount(support_labels)[support_labels[rows]]
    return rows, softmax(similarities / TEMPERATURE - np.log(class_sizes), axis=1)


def vote(labels: Ints, weights: Floats, classes: int) -> Floats:
    """[queries, classes]: each row's weights summed by label."""
    cells = labels + classes * np.arange(len(labels))[:, None]
    totals = np.bincount(cells.ravel(), weights.ravel(), minlength=len(labels) * classes)
    return totals.reshape(len(labels), classes).astype(np.float32)
