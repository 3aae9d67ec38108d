"""The pool's own geometry: a neighbour graph, and each image drawn towards its neighbours."""

from functools import cached_property

import numpy as np
from scipy import sparse

from fieldmark.engine.arrays import Floats, Ints, Mask, unit_length
from fieldmark.engine.descriptors import Descriptors, Views
from fieldmark.engine.neighbours import nearest
from fieldmark.engine.snapshot import REACH
from fieldmark.engine.whitening import Whitening

NEIGHBOURS = 13
SHARPNESS = 4
NEIGHBOURS_SHARE = 0.55
ROUNDS = 5


class Space:
    def __init__(self, whitening: Whitening, descriptors: Descriptors, members: Mask) -> None:
        """Only `members` serve as neighbours. Any other image leans on its nearest members."""
        self.whitening = whitening
        self.own = whitening(descriptors)
        self._links = _links(self.own, members)
        both_ways = self._links + (sparse.diags_array(members.astype("f4")) @ self._links).T
        totals = np.maximum(both_ways.sum(axis=1), 1e-9)
        self.graph = sparse.csr_array(sparse.diags_array(1 / totals) @ both_ways)

    @cached_property
    def _pull(self) -> Floats:
        pull = np.zeros_like(self.own)
        for _ in range(ROUNDS):
            pull = NEIGHBOURS_SHARE * (self.graph @ ((1 - NEIGHBOURS_SHARE) * self.own + pull))
        return pull

    @cached_property
    def points(self) -> Floats:
        return unit_length((1 - NEIGHBOURS_SHARE) * self.own + self._pull)

    def view_points(self, views: Views) -> Floats:
        """A view is drawn towards the neighbours of its original."""
        own = self.whitening(views.descriptors)
        return unit_length((1 - NEIGHBOURS_SHARE) * own + self._pull[views.rows])

    @cached_property
    def neighbours(self) -> tuple[Ints, Floats]:
        return nearest(self.points, self.points, REACH)

    @cached_property
    def cohesion(self) -> float:
        """How often a neighbour's neighbour is a neighbour: high where images form clear groups."""
        links = (self._links > 0).astype(np.float32)
        return float((links @ links).multiply(links).sum() / max(links.sum() * NEIGHBOURS, 1))


def _links(points: Floats, members: Mask) -> sparse.csr_array:
    shape = (len(points), len(points))
    if not members.any():
        return sparse.csr_array(shape, dtype=np.float32)
    places, similarities = nearest(points, points[members], NEIGHBOURS + 1)
    rows = np.flatnonzero(members)[places]
    own = np.broadcast_to(np.arange(len(points))[:, None], rows.shape)
    weights = np.maximum(similarities, 0) ** SHARPNESS * (rows != own)
    return sparse.csr_array((weights.ravel(), (own.ravel(), rows.ravel())), shape)
