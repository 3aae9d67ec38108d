"""The ways from a backbone's features to one centred vector for each image."""

import numpy as np
import torch
from torch import Tensor, nn

from fieldmark.engine.arrays import ALONE
from fieldmark.engine.backbone.covariance import pooled_covariance
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.backbone.embedder import COVARIANCE_CHANNELS, Features, fit_projection
from fieldmark.engine.backbone.pytorch import CovariancePooling
from fieldmark.engine.learning.space import Space
from fieldmark.engine.learning.whitening import COMPONENTS, fit_whitenings

PUBLISHED_CHANNELS = 256
CENTRE_MOMENTUM = 0.1


class Pooling(nn.Module):
    """The backbone's own vector."""

    centre: Tensor

    def __init__(self, width: int, channels: int) -> None:
        super().__init__()
        self.width = width
        self.register_buffer("centre", torch.zeros(width))

    def look_at(self, features: Features) -> None:
        """Fit what `describe` needs, on the first images."""

    def describe(self, features: Features) -> Tensor:
        return features.vectors

    def settle(self, described: Tensor, members: Tensor) -> None:
        """Fit the rest. `members` is [images, classes]."""
        self.centre.copy_(described.mean(0))

    def forward(self, described: Tensor) -> Tensor:
        # Training moves all images together, which would swamp what tells them apart.
        if self.training:
            self.centre.lerp_(described.detach().mean(0), CENTRE_MOMENTUM)
        return described - self.centre


class ReducedCovariance(Pooling):
    """As published: a trained reduction of the channels, then iSQRT-COV."""

    def __init__(self, width: int, channels: int) -> None:
        super().__init__(_triangle(PUBLISHED_CHANNELS), channels)
        self.reduce = nn.Sequential(
            nn.Conv1d(channels, PUBLISHED_CHANNELS, 1, bias=False),
            nn.BatchNorm1d(PUBLISHED_CHANNELS),
            nn.ReLU(),
        )

    def describe(self, features: Features) -> Tensor:
        return pooled_covariance(self.reduce(features.tokens.mT).mT)


class Background(Pooling):
    """The vector and covariance in the background model's space, which is what will use them."""

    projection: Tensor
    matrix: Tensor

    def __init__(self, width: int, channels: int) -> None:
        super().__init__(width + _triangle(COVARIANCE_CHANNELS), channels)
        self._vector_width, self.width = width, 2 * COMPONENTS
        self.register_buffer("projection", torch.zeros(channels, COVARIANCE_CHANNELS))
        self.register_buffer("matrix", torch.zeros(len(self.centre), self.width))

    def look_at(self, features: Features) -> None:
        self.projection.copy_(torch.from_numpy(fit_projection(features.tokens.cpu().numpy())))

    def describe(self, features: Features) -> Tensor:
        pooled = CovariancePooling()(features.tokens, self.projection)
        return torch.cat([features.vectors, pooled], 1)

    def settle(self, described: Tensor, members: Tensor) -> None:
        super().settle(described, members)
        descriptors = Descriptors(*np.hsplit(described.cpu().numpy(), [self._vector_width]))
        whitening, rows = fit_whitenings(descriptors)[1], np.arange(len(described))
        nobody, bursts = np.zeros(len(rows), dtype=bool), np.full(len(rows), ALONE)
        space = Space(whitening, whitening(descriptors), nobody, bursts)
        matrix = space.tightened(rows, members.cpu().numpy()).whitening.matrix
        self.matrix[:, : matrix.shape[1]] = torch.from_numpy(matrix)

    def forward(self, described: Tensor) -> Tensor:
        return super().forward(described) @ self.matrix


POOLINGS = {"plain": Pooling, "covariance": ReducedCovariance, "background": Background}


def _triangle(side: int) -> int:
    return side * (side + 1) // 2
