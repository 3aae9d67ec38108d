"""The adversarial covariance model (Mugnai et al. 2021): its classifier and losses."""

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

    def __init__(self, classes: int, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(classes, width))
        self.register_buffer("bias", torch.zeros(classes))

    @torch.no_grad()
    def start_at_means(self, features: Tensor, members: Tensor) -> None:
        """`members` is [images, classes]: how far each image belongs to each class."""
        # A class without members gets some direction, since none has no gradient to speak of.
        self.weight.copy_(F.normalize(members.T @ features + 1e-6))
        self.expect(members.mean(0).clamp_min(1e-6))

    def expect(self, class_shares: Tensor) -> None:
        """Lean towards common classes. Centred features say nothing of which those are."""
        self.bias.copy_(class_shares.log() / 2)

    def forward(self, features: Tensor) -> Tensor:
        return features @ F.normalize(self.weight).T / TEMPERATURE + self.bias


def entropy(scores: Tensor) -> Tensor:
    return -(scores.softmax(1) * scores.log_softmax(1)).sum(1).mean()


def adversarial_loss(
    prototypes: Prototypes, unlabelled_features: Tensor, *, reverse_gradient: bool = True
) -> Tensor:
    """Descending this raises the entropy through the prototypes and lowers it through features.

    Without the reversal, both lower it.
    """
    if not reverse_gradient:
        return entropy(prototypes(unlabelled_features))
    return -entropy(prototypes(_ReverseGradient.apply(unlabelled_features)))
