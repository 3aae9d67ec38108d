"""Nearest neighbours by cosine similarity, with faiss."""

import sys

import faiss
import numpy as np

from fieldmark.engine.arrays import Floats, Ints

EXACT_UP_TO = 8000
CHUNK = 65_536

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


class Index:
    """Exact search among few points. Among many, only the `probes` nearest cells are searched."""

    def __init__(self, points: Floats, *, probes: int) -> None:
        count, width = points.shape
        self._index: faiss.Index = faiss.IndexFlatIP(width)
        if count > EXACT_UP_TO:
            cells = faiss.IndexIVFFlat(
                self._index, width, int(2 * count**0.5), faiss.METRIC_INNER_PRODUCT
            )
            cells.nprobe, cells.cp.niter, cells.cp.min_points_per_centroid = probes, 5, 1
            cells.train(points[:: max(count // (40 * cells.nlist), 1)].astype(np.float32))
            self._index = cells
        for at in range(0, count, CHUNK):
            self._index.add(points[at : at + CHUNK].astype(np.float32))

    def nearest(self, queries: Floats, k: int) -> tuple[Ints, Floats]:
        """As `nearest`. Where too few are found, the rest have a similarity of -1."""
        similarities, rows = self._index.search(queries.astype(np.float32, copy=False), k)
        return np.maximum(rows, 0).astype(np.int32), np.maximum(similarities, -1)
