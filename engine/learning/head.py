"""Training the adversarial model on cached features."""

import torch
from torch import Tensor
from torch.nn import functional as F

from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.learning import paws_loss
from fieldmark.engine.learning.adversarial import Adapter, Prototypes, adversarial_loss
from fieldmark.engine.learning.settings import Settings

STEPS = 100
BATCH = 128
ADAPTER_RATE = 0.1
PROTOTYPE_RATE = 0.03


def train_head(
    points: Tensor,
    labels: Tensor,
    *,
    unlabelled: Tensor,
    view_pairs: Tensor,
    class_shares: Tensor,
    settings: Settings,
) -> tuple[Adapter, Prototypes]:
    """In turn, the two take points to [images, classes], on the scale of log probabilities.

    `unlabelled` lists the rows to learn from, `view_pairs` is [pairs, 2, width], and
    `class_shares` estimates how common each class is in the pool.
    """
    known, truth = points[labels != UNLABELLED], labels[labels != UNLABELLED]
    adapter = Adapter(points.shape[1]).to(points.device)
    prototypes = Prototypes(len(class_shares), points.shape[1]).to(points.device)
    prototypes.start_at_means(known, F.one_hot(truth).float())
    optimiser = torch.optim.SGD(
        [
            {"params": adapter.parameters(), "lr": ADAPTER_RATE},
            {"params": prototypes.parameters(), "lr": PROTOTYPE_RATE},
        ],
        momentum=0.9,
        nesterov=True,
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for _ in range(STEPS):
        batch = _draw(len(truth))
        loss = F.cross_entropy(prototypes(adapter(known[batch])), truth[batch])
        if settings.adversarial_weight and len(unlabelled):
            features = adapter(points[unlabelled[_draw(len(unlabelled))]])
            loss = loss + settings.adversarial_weight * adversarial_loss(
                prototypes, features, reverse_gradient=settings.reverse_gradient
            )
        if settings.paws_weight and len(view_pairs):
            supports = paws_loss.draw_supports(truth)
            views = adapter(view_pairs[_draw(len(view_pairs))].flatten(0, 1))
            soft = paws_loss.soft_labels(views, adapter(known[supports]), truth[supports])
            agreement = paws_loss.paws_loss([soft[0::2], soft[1::2]], class_shares)
            loss = loss + settings.paws_weight * agreement
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    # The expert is asked about rare and hard classes most, so labels misstate what is common.
    prototypes.expect(class_shares)
    return adapter.cpu().eval().requires_grad_(False), prototypes.cpu().requires_grad_(False)


def _draw(count: int) -> Tensor:
    return torch.randint(count, (BATCH,)) if count > BATCH else torch.arange(count)
