"""Groups of look-alikes to name."""

import numpy as np

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.learning.neighbours import k_means, nearest

CLUSTER_SIZE = 36
MOST_CLUSTERS = 500


def clusters(points: Floats) -> tuple[Ints, Floats]:
    """Each image's cluster, and its similarity to the cluster's centre."""
    values = points.astype(np.float32)
    count = min(max(len(values) // CLUSTER_SIZE, 1), MOST_CLUSTERS)
    cluster, similarity = nearest(values, k_means(values, count, rounds=15), 1)
    return cluster[:, 0], similarity[:, 0]
