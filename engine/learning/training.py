"""One retraining: from the pool and its labels to a snapshot."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, Mask, balanced_sample
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.device import best_device
from fieldmark.engine.learning.head import train_head
from fieldmark.engine.learning.kernel import KernelRegression
from fieldmark.engine.learning.neighbours import nearest
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.snapshot import GUESSES, Snapshot
from fieldmark.engine.learning.space import Space

MOST_SUPPORTS = 4000
TIGHTENING_ROUNDS = 3
SHARPER = 1.5
SPREAD = 0.4
SPREAD_ROUNDS = 6

Scorer = Callable[[Floats], Floats]


class Guesses(NamedTuple):
    """The columns that a `Snapshot` starts with, for some images."""

    points: Floats
    classes: Ints
    probabilities: Floats
    familiarity: Floats
    anchors: Ints


class Learnt(NamedTuple):
    space: Space
    core: Guesses
    soft_labels: Floats
    """[core, classes], with each labelled image sure of its label."""
    outside: Callable[[Descriptors], Guesses]
    """For images that it has not learnt from."""


def retrain(pool: Pool, labels: Ints, others: Iterable[Descriptors] = ()) -> Snapshot:
    """Learn from the pool, then apply the result to `others`, a chunk at a time.

    `labels` covers the pool and then the others.
    """
    learnt, start = learn(pool, labels[: len(pool.descriptors.vectors)]), 0
    columns = [
        np.empty((len(labels), *part.shape[1:]), dtype)
        for part, dtype in zip(learnt.core, ("f2", "i2", "f4", "f2", "i4"), strict=True)
    ]
    for chunk in chain([learnt.core], map(learnt.outside, others)):
        for column, part in zip(columns, chunk, strict=True):
            column[start : start + len(part)] = part
        start += len(chunk.points)
    return Snapshot._make([*columns, labels, *learnt.space.neighbours, *learnt.space.whitening])


def learn(pool: Pool, labels: Ints) -> Learnt:
    """`labels` has a class from 0 up, or UNLABELLED, for each image. Each class has a label."""
    space = pool.space(labels)
    score: Scorer = _no_classes
    probabilities, familiarity = score(space.points), np.zeros(len(labels), dtype=np.float32)
    if labels.max() != UNLABELLED:
        # Before tightening, which draws an unnamed class into the one that it is guessed to be.
        familiarity = nearest(space.points, space.points[labels != UNLABELLED], 1)[1][:, 0]
        used = pool.used(labels)
        space = _tighten(space, labels, np.flatnonzero(used))
        score, scores = _classifier(pool, space, labels, used)
        probabilities = _spread(_softmax(scores), labels, space)
    heard = _clamped(probabilities, labels)

    def outside(descriptors: Descriptors) -> Guesses:
        points, links, anchors, closeness = space.place(descriptors)
        mixed = (1 - SPREAD) * _softmax(score(points)) + SPREAD * (links @ heard)
        return Guesses(points, *_ranked(mixed), closeness * (links @ familiarity), anchors)

    core = Guesses(space.points, *_ranked(probabilities), familiarity, np.arange(len(labels)))
    return Learnt(space, core, heard, outside)


def _no_classes(points: Floats) -> Floats:
    return np.zeros((len(points), 0), dtype=np.float32)


def _softmax(scores: Floats) -> Floats:
    return torch.from_numpy(scores).softmax(1).numpy()


def _ranked(probabilities: Floats) -> tuple[Ints, Floats]:
    best = torch.from_numpy(probabilities).topk(min(GUESSES, probabilities.shape[1]))
    return best.indices.numpy(), best.values.numpy()


def _tighten(start: Space, labels: Ints, rows: Ints) -> Space:
    """Guess every class, learn what varies within the guessed classes, find neighbours anew."""
    space = start
    for _ in range(TIGHTENING_ROUNDS):
        guesses = _softmax(SHARPER * _kernel(space, labels)[0].scores(space.points))
        space = start.tightened(rows, _clamped(guesses, labels)[rows])
    return space


def _kernel(space: Space, labels: Ints) -> tuple[KernelRegression, Ints]:
    supports = balanced_sample(labels, MOST_SUPPORTS)
    return KernelRegression(space.points[supports], labels[supports]), supports


def _clamped(probabilities: Floats, labels: Ints) -> Floats:
    """The same, with each labelled image sure of its label."""
    is_label = labels[:, None] == np.arange(probabilities.shape[1])
    return np.where(labels[:, None] == UNLABELLED, probabilities, is_label)


def _classifier(pool: Pool, space: Space, labels: Ints, used: Mask) -> tuple[Scorer, Floats]:
    """A blend of the adversarial model and kernel regression, and its scores for the pool."""
    settings, points, device = pool.settings, space.points, best_device()
    kernel, supports = _kernel(space, labels)
    by_kernel = kernel.scores(points)
    class_sizes = np.maximum(_softmax(SHARPER * by_kernel[used]).sum(axis=0), 1)
    view_pairs = np.zeros((0, 2, points.shape[1]), dtype=np.float32)
    if pool.views:
        view_pairs = np.stack([points[pool.views.rows], space.view_points(pool.views)], axis=1)
        view_pairs = view_pairs[(used & (labels == UNLABELLED))[pool.views.rows]]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        head = train_head(
            torch.from_numpy(points).to(device),
            torch.from_numpy(labels).to(device, torch.long),
            unlabelled=torch.from_numpy(np.flatnonzero(used & (labels == UNLABELLED))),
            view_pairs=torch.from_numpy(view_pairs).to(device),
            class_shares=torch.from_numpy(class_sizes / class_sizes.sum()).to(device),
            settings=settings,
        )

    def blend(points: Floats, by_kernel: Floats) -> Floats:
        by_head = head(torch.from_numpy(points).to(device)).cpu().numpy()
        return settings.head_share * by_head + (1 - settings.head_share) * by_kernel

    # Labelled images are scored as if unlabelled, or a second opinion would be told the first.
    scores = np.where(labels[:, None] == UNLABELLED, blend(points, by_kernel), by_kernel)
    scores[supports] = kernel.left_out_scores()
    return lambda points: blend(points, kernel.scores(points)), scores


def _spread(probabilities: Floats, labels: Ints, space: Space) -> Floats:
    """Let each image hear its neighbours, the labelled ones with their true class."""
    spread = probabilities
    for _ in range(SPREAD_ROUNDS):
        spread = (1 - SPREAD) * probabilities + SPREAD * (space.graph @ _clamped(spread, labels))
    return spread / spread.sum(axis=1, keepdims=True)
