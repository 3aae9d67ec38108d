"""The pool laid out in two dimensions."""

import numpy as np
from sklearn.manifold import TSNE

from fieldmark.engine.arrays import Floats
from fieldmark.engine.learning.neighbours import nearest

LANDMARKS = 3000


def flat_map(points: Floats) -> Floats:
    """[images, 2] within 0 to 1: t-SNE of a sample, with the others beside their look-alikes."""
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
