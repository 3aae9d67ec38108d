"""Overviews of the pool: clusters to name, and a flat map."""

import faiss
import numpy as np

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.learning.neighbours import nearest

CLUSTER_SIZE = 36
MOST_CLUSTERS = 500
LANDMARKS = 3000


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


def flat_map(points: Floats) -> Floats:
    """[images, 2] within 0 to 1: t-SNE of a sample, with the others beside their look-alikes."""
    from sklearn.manifold import TSNE

    random = np.random.default_rng(0)
    if len(points) < 4:
        return random.uniform(size=(len(points), 2))
    sample = random.permutation(len(points))[:LANDMARKS]
    tsne = TSNE(perplexity=min(20, len(sample) / 3), max_iter=500, init="random", random_state=0)
    landmarks = tsne.fit_transform(points[sample].astype(np.float32))
    anchors = landmarks[nearest(points, points[sample], 3)[0]]
    # The median ignores one neighbour in a far island; the jitter keeps dots apart.
    places = np.median(anchors, axis=1)
    places += random.normal(0, 0.003 * np.ptp(landmarks), places.shape)
    places[sample] = landmarks
    return (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
