"""Nearest neighbours by cosine similarity.

In NumPy alone, since a search library brings an OpenMP runtime, and two abort a process on macOS.
"""

import math

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from fieldmark.engine.arrays import ALONE, Floats, Ints, unit_length

EXACT_UP_TO = 8000
SCORES_AT_ONCE = 2**22
QUERIES_AT_ONCE = 8192
SMALLEST_GROUP = 4


def nearest(
    queries: Floats, points: Floats, k: int, bursts: tuple[Ints, Ints] | None = None
) -> tuple[Ints, Floats]:
    """Rows of `points` and their similarities, [queries, min(k, points)], nearest first.

    Given the `bursts` of the queries and of the points, siblings have a similarity of -1.
    """
    points, k = points.astype(np.float32, copy=False), min(k, len(points))
    rows = np.empty((len(queries), k), np.int32)
    similarities = np.empty((len(queries), k), np.float32)
    step = min(SCORES_AT_ONCE // max(len(points), 1) + 1, QUERIES_AT_ONCE)
    for at in range(0, len(queries) if k else 0, step):
        scores = queries[at : at + step].astype(np.float32, copy=False) @ points.T
        if bursts and (own := bursts[0][at : at + step, None]).max() != ALONE:
            scores[(own == bursts[1]) & (own != ALONE)] = -1
        rows[at : at + step], similarities[at : at + step] = _highest(scores, k)
    return rows, similarities


def _highest(scores: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's k highest scores, highest first."""
    if k == 1:
        columns = scores.argmax(axis=1, keepdims=True)
        return columns, _picked(scores, columns)
    if (size := math.isqrt(scores.shape[1] // k)) < SMALLEST_GROUP:
        columns = scores.argpartition(-k, axis=1)[:, -k:]
    else:
        # They lie in the k groups with the highest maxima, and maxima are far cheaper to find.
        count, width = scores.shape
        groups = width // size
        maxima = scores[:, : size * groups].reshape(count, size, groups).max(axis=1)
        best = maxima.argpartition(-k, axis=1)[:, None, -k:]
        members = (best + groups * np.arange(size)[:, None]).reshape(count, -1)
        columns = np.hstack([members, np.tile(np.arange(size * groups, width), (count, 1))])
        columns = _picked(columns, _picked(scores, columns).argpartition(-k, axis=1)[:, -k:])
    columns = _picked(columns, (-_picked(scores, columns)).argsort(axis=1))
    return columns, _picked(scores, columns)


def _picked(table: np.ndarray, columns: Ints) -> np.ndarray:
    """As `np.take_along_axis`, which is slower."""
    return table.take(columns + table.shape[1] * np.arange(len(table))[:, None])


def k_means(points: Floats, count: int, *, rounds: int) -> Floats:
    """[count, width]: centres of unit length."""
    points, everyone = points.astype(np.float32, copy=False), np.arange(len(points))
    centres = unit_length(points[np.random.default_rng(0).permutation(everyone)[:count]])
    for _ in range(rounds):
        cells = nearest(points, centres, 1)[0][:, 0]
        members = sparse.csr_array((np.ones(len(points), np.float32), (cells, everyone)))
        filled = np.unique(cells)
        centres[filled] = unit_length((members @ points)[filled])
    return centres


class Index:
    """Exact search among few points. Among many, only the `probes` nearest cells are searched."""

    def __init__(self, points: Floats, *, probes: int) -> None:
        count = int(2 * len(points) ** 0.5) if len(points) > EXACT_UP_TO else 1
        self._probes = min(probes, count)
        self._centres = k_means(points[:: max(len(points) // (40 * count), 1)], count, rounds=5)
        self._rows = self._by_cell(nearest(points, self._centres, 1)[0])
        self._points = [points[rows].astype(np.float32) for rows in self._rows]

    def _by_cell(self, cells: Ints) -> list[Ints]:
        """For each cell, the places in `cells` that name it, counted row by row."""
        ends = np.bincount(cells.ravel(), minlength=len(self._centres)).cumsum()
        return np.split(cells.ravel().argsort(kind="stable"), ends[:-1])

    def nearest(self, queries: Floats, k: int) -> tuple[Ints, Floats]:
        """As `nearest`. Where too few are found, the rest have a similarity of -1."""
        queries, probes = queries.astype(np.float32, copy=False), self._probes
        rows = np.zeros((len(queries) * probes, k), np.int32)
        similarities = np.full(rows.shape, -1, np.float32)
        visits = self._by_cell(nearest(queries, self._centres, probes)[0])
        # On a busy computer, threads wait longer for each other than these small products take.
        with threadpool_limits(1, "blas"):
            for places, members, points in zip(visits, self._rows, self._points, strict=True):
                found, scores = nearest(queries[places // probes], points, k)
                rows[places, : len(members)] = members[found]
                similarities[places, : len(members)] = scores
        columns, best = _highest(similarities.reshape(-1, probes * k), k)
        return _picked(rows.reshape(-1, probes * k), columns), best
