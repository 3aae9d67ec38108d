"""Nearest neighbours by cosine similarity, with faiss."""

import sys

import faiss
import numpy as np

from fieldmark.engine.arrays import Floats, Ints

if sys.platform == "darwin":
    # faiss and torch each bring an OpenMP runtime there, and two thread pools crash.
    faiss.omp_set_num_threads(1)


def nearest(queries: Floats, points: Floats, k: int) -> tuple[Ints, Floats]:
    """Rows of `points` and their similarities, [queries, min(k, points)], nearest first."""
    similarities, rows = faiss.knn(
        np.ascontiguousarray(queries, dtype=np.float32),
        np.ascontiguousarray(points, dtype=np.float32),
        min(k, len(points)),
        metric=faiss.METRIC_INNER_PRODUCT,
    )
    return rows.astype(np.int32), similarities
