"""The adversarial covariance model (Mugnai et al. 2021) on cached features."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

TEMPERATURE = 0.07
DROPOUT = 0.2


class _ReverseGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        return values.view_as(values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return -gradient


class Adapter(nn.Module):
    """The feature extractor's trained part: a linear change that starts as none."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Parameter(torch.zeros(width, width))

    def forward(self, points: Tensor) -> Tensor:
        return F.normalize(F.dropout(points + points @ self.change, DROPOUT, self.training))


class Prototypes(nn.Module):
    """Scores each class by the cosine to its normalised prototype."""

    bias: Tensor

    def __init__(self, features: Tensor, labels: Tensor) -> None:
        super().__init__()
        members = F.one_hot(labels).to(features.dtype)
        self.weight = nn.Parameter(F.normalize(members.T @ features))
        self.expect(members.mean(0))

    def expect(self, class_shares: Tensor) -> None:
        """Lean towards common classes. Centred features say nothing of which those are."""
        self.register_buffer("bias", class_shares.log() / 2)

    def forward(self, features: Tensor) -> Tensor:
        return features @ F.normalize(self.weight).T / TEMPERATURE + self.bias


def entropy(scores: Tensor) -> Tensor:
    return -(scores.softmax(1) * scores.log_softmax(1)).sum(1).mean()


def adversarial_loss(prototypes: Prototypes, unlabelled_features: Tensor) -> Tensor:
    """Descending this raises the entropy through the prototypes and lowers it through features."""
    return -entropy(prototypes(_ReverseGradient.apply(unlabelled_features)))
