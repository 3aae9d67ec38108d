"""The search for neighbours, against sorting every similarity."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fieldmark.engine.arrays import unit_length
from fieldmark.engine.learning import neighbours
from fieldmark.engine.learning.clusters import clusters


def scattered(count, seed=0):
    return unit_length(np.random.default_rng(seed).standard_normal((count, 8), np.float32))


@given(st.integers(0, 40), st.integers(0, 3000), st.integers(1, 130), st.integers(1, 3))
@example(3000, 1501, 15, 1)
def test_the_nearest_are_exact_also_among_copies(queries, count, k, copies):
    queries, points = scattered(queries, 1), scattered(count).repeat(copies, 0)
    rows, similarities = neighbours.nearest(queries, points, k)
    scores = queries @ points.T
    assert np.allclose(similarities, -np.sort(-scores)[:, :k], atol=1e-5)
    assert np.allclose(similarities, np.take_along_axis(scores, rows, 1), atol=1e-5)
    assert all(len({*row}) == min(k, len(points)) for row in rows.tolist())


@pytest.mark.parametrize("count", [1, 3, 500])
def test_an_index_of_few_points_is_exact_and_fills_up(count):
    points = scattered(count)
    rows, similarities = neighbours.Index(points, probes=2).nearest(points, 5)
    assert (rows[:, :count] == neighbours.nearest(points, points, 5)[0]).all()
    assert (similarities[:, count:] == -1).all()


def test_an_index_of_copies_finds_them(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 10)
    points = scattered(3).repeat(100, 0)
    rows, similarities = neighbours.Index(points, probes=20).nearest(points, 4)
    assert (rows // 100 == np.arange(300)[:, None] // 100).all() and similarities.min() > 0.999


def test_clusters_keep_kinds_apart():
    kinds = np.arange(720) % 4
    cluster, similarity = clusters(unit_length(np.eye(8)[kinds] + 0.2 * scattered(720)))
    assert len({*zip(cluster, kinds, strict=True)}) == len({*cluster}) == 20
    assert similarity.min() > 0.95
