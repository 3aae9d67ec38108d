"""A snapshot's rule for images that it has not learnt from.

Large pools, `predict` and the ONNX file all run this one module.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.learning.kernel import STEEPNESS
from fieldmark.engine.learning.neighbours import Index
from fieldmark.engine.learning.snapshot import GUESSES, Snapshot
from fieldmark.engine.learning.space import NEIGHBOURS, SHARPNESS

PROBES = 6
# Few enough that their neighbours' points stay in the processor's cache.
AT_ONCE = 256


class Guesses(NamedTuple):
    """The columns that a `Snapshot` starts with, for some images."""

    points: Floats
    classes: Ints
    probabilities: Floats
    familiarity: Floats
    anchors: Ints

    def chances(self, joining: Floats) -> Floats:
        """[images, outputs], where `joining` says which output each class has become."""
        return np.einsum("ig,igo->io", self.probabilities, joining[self.classes])


class Classifier(nn.Module):
    """Draws an image towards its nearest in the core, scores it, and lets those vote."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self._snapshot, size = snapshot, len(snapshot.own)
        self._count = min(NEIGHBOURS, size)
        own = {name: getattr(snapshot, name) for name in Snapshot._fields[9:]} | {
            "mixed": snapshot.points[:size] * snapshot.lengths[:, None],
            "supports": snapshot.points[snapshot.supports],
        }
        self.learnt = nn.ParameterDict(
            {name: torch.from_numpy(np.array(values, "f4")) for name, values in own.items()}
        ).requires_grad_(False)

    def forward(self, descriptors: Tensor) -> Tensor:
        """[images, classes]: probabilities, by exact search."""
        own = self._whitened(descriptors)
        similarities, rows = (own @ self.learnt["own"].T).topk(self._count)
        return self._placed(own, rows, similarities)[1]

    def guess(self, descriptors: Descriptors) -> Guesses:
        own = self._whitened(torch.from_numpy(np.hstack(descriptors, dtype=np.float32)))
        rows, similarities = self._index.nearest(own.numpy(), self._count)
        parts = (part.split(AT_ONCE) for part in (own, *map(torch.tensor, (rows, similarities))))
        points, chances, weights = map(torch.cat, zip(*map(self._placed, *parts), strict=True))
        # A stray is further from its nearest image than that is from its own nearest.
        usual = np.maximum(self._snapshot.closest[rows[:, 0]], 1e-3)
        familiarity = (weights.numpy() * self._snapshot.familiarity[rows]).sum(axis=1)
        familiarity *= np.clip(similarities[:, 0] / usual, 0, 1)
        return Guesses(points.numpy(), *ranked(chances), familiarity, rows[:, 0])

    @cached_property
    def _index(self) -> Index:
        return Index(self._snapshot.own, probes=PROBES)

    def _whitened(self, descriptors: Tensor) -> Tensor:
        return F.normalize((descriptors - self.learnt["centre"]) @ self.learnt["whitening"])

    def _placed(self, own: Tensor, rows: Tensor, similarities: Tensor) -> tuple[Tensor, ...]:
        """The points, their probabilities, and the weights of their neighbours."""
        learnt = self.learnt
        share, spread = learnt["trust"][0], learnt["trust"][1]
        weights = F.normalize(similarities.clamp_min(0) ** SHARPNESS, p=1)
        pull, votes = (
            (weights[:, None] @ F.embedding(rows, learnt[name]))[:, 0]
            for name in ("mixed", "soft_labels")
        )
        points = F.normalize((1 - share) * own + share * pull)
        likeness = (STEEPNESS * (points @ learnt["supports"].T - 1)).exp()
        by_head = F.normalize(points + points @ learnt["adapter"]) @ learnt["head"]
        scores = likeness @ learnt["kernel_weights"] + by_head + learnt["bias"]
        return points, (1 - spread) * scores.softmax(1) + spread * votes, weights


def ranked(probabilities: Tensor) -> tuple[Ints, Floats]:
    best = probabilities.topk(min(GUESSES, probabilities.shape[1]))
    return best.indices.numpy(), best.values.numpy()
