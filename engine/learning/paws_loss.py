"""PAWS's training objective (Assran et al. 2021): two views of an image agree on its soft label."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

TEMPERATURE = 0.1
LABEL_SMOOTHING = 0.1
SHARPENING = 0.25
MOST_SUPPORTS = 256


def draw_supports(labels: Tensor, most: int = MOST_SUPPORTS) -> Tensor:
    """Equally many places in `labels` for every class, and at least one."""
    members = F.one_hot(labels).T.float()
    each = max(most // len(members), 1)
    return torch.multinomial(members, each, replacement=True).flatten()


def soft_labels(features: Tensor, supports: Tensor, support_labels: Tensor) -> Tensor:
    targets = F.one_hot(support_labels).to(features.dtype)
    targets = (1 - LABEL_SMOOTHING) * targets + LABEL_SMOOTHING / targets.shape[1]
    return (features @ supports.T / TEMPERATURE).softmax(1) @ targets


def sharpen(probabilities: Tensor) -> Tensor:
    return (probabilities.log() / SHARPENING).softmax(1)


def paws_loss(views: Sequence[Tensor], class_shares: Tensor) -> Tensor:
    """From each view's soft labels, [images, classes]. The first two views are the large ones.

    Each of those predicts the other, and any further view predicts their mean.

    PAWS raises the entropy of the mean prediction, which pushes classes towards equal size. Here
    it is measured relative to `class_shares`; with equal shares, the two differ by a constant.
    """
    predictions = torch.cat(list(views))
    first, second = (sharpen(view).detach() for view in views[:2])
    targets = torch.cat([second, first, *[(first + second) / 2] * len(views[2:])])
    agreement = -(targets * predictions.log()).sum(1).mean()
    mean = sharpen(predictions).mean(0).clamp_min(1e-12)
    return agreement + (mean * (mean / class_shares).log()).sum()
