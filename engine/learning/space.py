"""The pool's own geometry: a neighbour graph, and each image drawn towards its neighbours."""

from copy import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from fieldmark.engine.arrays import Floats, Ints, Mask, unit_length
from fieldmark.engine.backbone.descriptors import Views
from fieldmark.engine.learning.neighbours import nearest
from fieldmark.engine.learning.snapshot import REACH
from fieldmark.engine.learning.whitening import Whitening, playing_down

NEIGHBOURS = 14
SHARPNESS = 3
NEIGHBOURS_SHARE, LOOSE_SHARE = 0.55, 0.25
ROUNDS = 5
VIEW_SHRINKAGE = 0.35
CLASS_SHRINKAGE = 0.4


class Space:
    def __init__(self, whitening: Whitening, own: Floats, members: Mask, bursts: Ints) -> None:
        """`own` is each image's whitened descriptors. Only `members` serve as neighbours.

        Frames of one burst never do for each other: as near-copies, they would crowd out the rest.
        """
        self.whitening = whitening
        self.own = own
        self.bursts = bursts
        self.share = NEIGHBOURS_SHARE
        """Of an image's neighbours in its point."""
        self._members = members
        self._links = _links(self.own, members, bursts)
        both_ways = self._links + (sparse.diags_array(members.astype("f4")) @ self._links).T
        totals = np.maximum(both_ways.sum(axis=1), 1e-9)
        self.graph = sparse.csr_array(sparse.diags_array(1 / totals) @ both_ways)

    def ignoring_views(self, views: Views) -> "Space":
        """The space in which an image and its second view are most alike."""
        differences = self.whitening(views.descriptors) - self.own[views.rows]
        return self._mapped(playing_down(differences.T @ differences, VIEW_SHRINKAGE))

    def tightened(self, rows: Ints, soft_labels: Floats) -> "Space":
        """The space that plays down what varies within classes, such as pose and background."""
        points = self.own[rows]
        sums, sizes = soft_labels.T @ points, np.maximum(soft_labels.sum(axis=0), 1e-6)
        scatter = points.T @ points - sums.T @ (sums / sizes[:, None])
        return self._mapped(playing_down(scatter, CLASS_SHRINKAGE))

    def loosened(self) -> "Space":
        """The same graph, with images drawn less towards their neighbours."""
        loose = copy(self)
        loose.share = LOOSE_SHARE
        for name in ("_pull", "mixed", "points", "neighbours"):
            vars(loose).pop(name, None)
        return loose

    def _mapped(self, matrix: Floats) -> "Space":
        whitening = self.whitening._replace(matrix=self.whitening.matrix @ matrix)
        return Space(whitening, unit_length(self.own @ matrix), self._members, self.bursts)

    @cached_property
    def _pull(self) -> Floats:
        pull = np.zeros_like(self.own)
        for _ in range(ROUNDS):
            pull = self.share * (self.graph @ ((1 - self.share) * self.own + pull))
        return pull

    @cached_property
    def mixed(self) -> Floats:
        return (1 - self.share) * self.own + self._pull

    @cached_property
    def points(self) -> Floats:
        return unit_length(self.mixed)

    def view_points(self, views: Views) -> Floats:
        """A view is drawn towards the neighbours of its original."""
        own = self.whitening(views.descriptors)
        return unit_length((1 - self.share) * own + self._pull[views.rows])

    @cached_property
    def closest(self) -> Floats:
        """How near each image is to its own nearest."""
        return self._links.max(axis=1).toarray() ** (1 / SHARPNESS)

    @cached_property
    def neighbours(self) -> tuple[Ints, Floats]:
        return nearest(self.points, self.points, REACH)

    @cached_property
    def cohesion(self) -> float:
        """How often a neighbour's neighbour is a neighbour: high where images form clear groups."""
        links = (self._links > 0).astype(np.float32)
        return float((links @ links).multiply(links).sum() / max(links.sum() * NEIGHBOURS, 1))


def _links(points: Floats, members: Mask, bursts: Ints) -> sparse.csr_array:
    shape = (len(points), len(points))
    if not members.any():
        return sparse.csr_array(shape, dtype=np.float32)
    places, similarities = nearest(
        points, points[members], NEIGHBOURS + 1, (bursts, bursts[members])
    )
    rows = np.flatnonzero(members)[places]
    own = np.broadcast_to(np.arange(len(points))[:, None], rows.shape)
    weights = np.maximum(similarities, 0) ** SHARPNESS * (rows != own)
    return sparse.csr_array((weights.ravel(), (own.ravel(), rows.ravel())), shape)
