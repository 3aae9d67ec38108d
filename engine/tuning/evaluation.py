"""Passes over whole images without learning: to start the head, and to score the network."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fieldmark.engine.arrays import UNLABELLED, Ints, balanced_sample
from fieldmark.engine.learning import paws_loss
from fieldmark.engine.tuning.network import Network
from fieldmark.engine.tuning.pictures import Pictures
from fieldmark.engine.tuning.training_set import Lesson

STARTING_IMAGES = 1600
MOST_SUPPORTS = 10_000
MOST_SCORED = 20_000


class Score(NamedTuple):
    """A greater one is better."""

    top_1: float
    log_likelihood: float
    top_5: float


def starting_rows(lesson: Lesson) -> Ints:
    rows = balanced_sample(lesson.labels, STARTING_IMAGES)
    if lesson.guesses is not None:
        others = np.random.default_rng(0).permutation(np.flatnonzero(lesson.labels == UNLABELLED))
        rows = np.concatenate([rows, others[: max(STARTING_IMAGES - len(rows), 0)]])
    # Mixed, since batch statistics are taken on the way.
    return np.random.default_rng(0).permutation(rows)


@torch.no_grad()
def start_head(
    network: Network, lesson: Lesson, pictures: Pictures, *, anew: bool
) -> Iterator[int]:
    """Put the prototypes at the class means, and with `anew` fit the pooling before.

    Yields the number of images in each batch.
    """
    rows, parts = starting_rows(lesson), []
    network.train()
    if anew:
        network.pooling.look_at(network.features(torch.cat(list(pictures.whole(rows[:64])))))
    for pixels in pictures.whole(rows):
        parts.append(network.describe(pixels))
        yield len(pixels)
    described = torch.cat(parts)
    members = torch.from_numpy(lesson.targets(rows)).to(network.device)
    if anew:
        network.pooling.settle(described, members)
    network.prototypes.start_at_means(network.place(described), members)


@torch.no_grad()
def by_prototypes(network: Network, pictures: Pictures, truth: Ints) -> Score:
    features, labels = _embedded(network, pictures, truth, MOST_SCORED)
    return _score(network.prototypes(features), labels)


@torch.no_grad()
def by_neighbours(network: Network, pictures: Pictures, truth: Ints, known: Ints) -> Score:
    """PAWS's soft nearest neighbours, with the `known` labels as supports."""
    features, labels = _embedded(network, pictures, truth, MOST_SCORED)
    soft = paws_loss.soft_labels(features, *_embedded(network, pictures, known, MOST_SUPPORTS))
    missing = len(network.prototypes.weight) - soft.shape[1]
    return _score(F.pad(soft, (0, missing), value=1e-9).log(), labels)


def _embedded(
    network: Network, pictures: Pictures, labels: Ints, most: int
) -> tuple[Tensor, Tensor]:
    rows = balanced_sample(labels, most)
    features = torch.cat([network.eval()(pixels) for pixels in pictures.whole(rows)])
    return features, torch.from_numpy(labels[rows]).to(network.device, torch.long)


def _score(scores: Tensor, labels: Tensor) -> Score:
    hits = (scores.topk(min(5, scores.shape[1])).indices == labels[:, None]).float()
    loss = F.cross_entropy(scores, labels)
    return Score(float(hits[:, 0].mean()), -float(loss), float(hits.sum(1).mean()))
