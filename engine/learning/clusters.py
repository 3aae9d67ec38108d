"""Groups of look-alikes to name."""

import faiss
import numpy as np

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.learning.neighbours import nearest

CLUSTER_SIZE = 36
MOST_CLUSTERS = 500


def clusters(points: Floats) -> tuple[Ints, Floats]:
    """Each image's cluster, and its similarity to the cluster's centre."""
    values = points.astype(np.float32)
    count = min(max(len(values) // CLUSTER_SIZE, 1), MOST_CLUSTERS)
    means = faiss.Kmeans(
        values.shape[1], count, niter=15, spherical=True, min_points_per_centroid=1, seed=0
    )
    means.train(values)
    cluster, similarity = nearest(values, np.asarray(means.centroids), 1)
    return cluster[:, 0], similarity[:, 0]
