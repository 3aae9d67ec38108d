"""PAWS's training objective (Assran et al. 2021): two views of an image agree on its soft label."""

import torch
from torch import Tensor
from torch.nn import functional as F

TEMPERATURE = 0.1
LABEL_SMOOTHING = 0.1
SHARPENING = 0.25
MOST_SUPPORTS = 256


def draw_supports(labels: Tensor) -> Tensor:
    """Equally many places in `labels` for every class."""
    members = F.one_hot(labels).T.float()
    each = max(MOST_SUPPORTS // len(members), 1)
    return torch.multinomial(members, each, replacement=True).flatten()


def soft_labels(features: Tensor, supports: Tensor, support_labels: Tensor) -> Tensor:
    targets = F.one_hot(support_labels).to(features.dtype)
    targets = (1 - LABEL_SMOOTHING) * targets + LABEL_SMOOTHING / targets.shape[1]
    return (features @ supports.T / TEMPERATURE).softmax(1) @ targets


def sharpen(probabilities: Tensor) -> Tensor:
    return (probabilities.log() / SHARPENING).softmax(1)


def paws_loss(first: Tensor, second: Tensor, class_shares: Tensor) -> Tensor:
    """`first` and `second` are the soft labels of two views, [images, classes].

    PAWS raises the entropy of the mean prediction, which pushes classes towards equal size. Here
    it is measured relative to `class_shares`; with equal shares, the two differ by a constant.
    """
    predictions = torch.cat([first, second])
    targets = sharpen(torch.cat([second, first])).detach()
    agreement = -(targets * predictions.log()).sum(1).mean()
    mean = sharpen(predictions).mean(0).clamp_min(1e-12)
    return agreement + (mean * (mean / class_shares).log()).sum()
