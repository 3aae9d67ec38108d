"""For each method: the images of a step, and their loss."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import Dataset

from fieldmark.engine.arrays import Ints
from fieldmark.engine.learning import paws_loss
from fieldmark.engine.learning.adversarial import adversarial_loss
from fieldmark.engine.tuning.network import Network
from fieldmark.engine.tuning.pictures import SMALL_CROPS, Pictures
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.training_set import Lesson


class Batches(Dataset[Sequence[Tensor]]):
    """By number. A number always gives the same batch, so that resuming changes nothing."""

    def __init__(self, plan: Plan, lesson: Lesson, pictures: Pictures) -> None:
        self._plan, self._lesson, self._pictures = plan, lesson, pictures
        self._labelled, self._unlabelled = lesson.labelled, lesson.unlabelled

    def __getitem__(self, number: int) -> Sequence[Tensor]:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(hash((self._plan.seed, number)))
            return self._paws(number) if self._plan.method == "paws" else self._adversarial(number)

    def _adversarial(self, number: int) -> Sequence[Tensor]:
        plan = self._plan
        labelled = self._in_turn(self._labelled, number, plan.labelled)
        others = plan.unlabelled if plan.uses_guesses or plan.lambdas[0] else 0
        rows = np.concatenate([labelled, self._in_turn(self._unlabelled, number, others)])
        taught = rows if plan.uses_guesses else labelled
        return self._pictures.crops(rows, plan), torch.from_numpy(self._lesson.targets(taught))

    def _paws(self, number: int) -> Sequence[Tensor]:
        plan, crops = self._plan, self._pictures.crops
        labels = torch.from_numpy(self._lesson.labels[self._labelled]).long()
        labels = labels.unique(return_inverse=True)[1]
        supports = paws_loss.draw_supports(labels, plan.labelled)
        rows = self._in_turn(self._lesson.seen, number, plan.unlabelled)
        large = crops(np.concatenate([self._labelled[supports.numpy()], rows, rows]), plan)
        return large, crops(np.tile(rows, SMALL_CROPS), plan, small=True), labels[supports]

    def _in_turn(self, rows: Ints, number: int, count: int) -> Ints:
        """Each pass shows every row once, in a new order."""
        passes, places = np.divmod(np.arange(number * count, (number + 1) * count), len(rows))
        orders = {
            p: np.random.default_rng([self._plan.seed, p]).permutation(rows) for p in {*passes}
        }
        return np.array([orders[p][place] for p, place in zip(passes, places, strict=True)], int)


class Adversarial(nn.Module):
    def __init__(self, network: Network, plan: Plan, lesson: Lesson) -> None:
        super().__init__()
        self.network, self._plan = network, plan

    def forward(self, pixels: Tensor, targets: Tensor) -> Tensor:
        plan, prototypes, features = self._plan, self.network.prototypes, self.network(pixels)
        loss = F.cross_entropy(prototypes(features[: len(targets)]), targets)
        if weight := plan.lambdas[0]:
            loss = loss + weight * adversarial_loss(
                prototypes, features[plan.labelled :], reverse_gradient=plan.reverse_gradient
            )
        return loss


class Paws(nn.Module):
    def __init__(self, network: Network, plan: Plan, lesson: Lesson) -> None:
        super().__init__()
        self.network, self._images = network, plan.unlabelled
        present = np.unique(lesson.labels[lesson.labelled])
        sizes = np.ones(len(present), dtype=np.float32)
        if lesson.guesses is not None:
            sizes = np.maximum(sizes, lesson.guesses.sum(axis=0)[present])
        self._class_shares = torch.from_numpy(sizes / sizes.sum()).to(network.device)

    def forward(self, large: Tensor, small: Tensor, support_labels: Tensor) -> Tensor:
        features, count = self.network(large, small), len(support_labels)
        soft = paws_loss.soft_labels(features[count:], features[:count], support_labels)
        return paws_loss.paws_loss(soft.split(self._images), self._class_shares)


OBJECTIVES = {"adversarial": Adversarial, "paws": Paws}
