"""One retraining: from the pool and its labels to a snapshot."""

import numpy as np
import torch
from scipy.special import softmax

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, Mask, balanced_sample, top_k
from fieldmark.engine.head import head_scores
from fieldmark.engine.kernel import KernelRegression
from fieldmark.engine.neighbours import nearest
from fieldmark.engine.pool import Pool
from fieldmark.engine.snapshot import GUESSES, Snapshot
from fieldmark.engine.space import Space

MOST_SUPPORTS = 4000
TIGHTENING_ROUNDS = 3
SHARPER = 1.5
SPREAD = 0.4
SPREAD_ROUNDS = 6


def retrain(pool: Pool, labels: Ints) -> Snapshot:
    """`labels` has a class from 0 up, or UNLABELLED, for each image. No class is empty."""
    space = pool.space(labels)
    probabilities: Floats = np.zeros((len(labels), 0), dtype=np.float32)
    familiarity: Floats = np.zeros(len(labels), dtype=np.float32)
    if labels.max() != UNLABELLED:
        # Before tightening, which draws an unnamed class into the one that it is guessed to be.
        familiarity = nearest(space.points, space.points[labels != UNLABELLED], 1)[1][:, 0]
        used = pool.used(labels)
        space = _tighten(space, labels, np.flatnonzero(used))
        probabilities = _spread(softmax(_scores(pool, space, labels, used), axis=1), labels, space)
    guesses = top_k(probabilities, GUESSES)
    return Snapshot(
        space.points, *space.neighbours, *guesses, labels, familiarity, *space.whitening
    )


def _tighten(start: Space, labels: Ints, rows: Ints) -> Space:
    """Guess every class, learn what varies within the guessed classes, find neighbours anew."""
    space = start
    for _ in range(TIGHTENING_ROUNDS):
        guesses = softmax(SHARPER * _kernel_scores(space, labels), axis=1)
        space = start.tightened(rows, _clamped(guesses, labels)[rows])
    return space


def _kernel_scores(space: Space, labels: Ints) -> Floats:
    supports = balanced_sample(labels, MOST_SUPPORTS)
    return KernelRegression(space.points[supports], labels[supports]).scores(space.points)


def _clamped(probabilities: Floats, labels: Ints) -> Floats:
    """The same, with each labelled image sure of its label."""
    is_label = labels[:, None] == np.arange(probabilities.shape[1])
    return np.where(labels[:, None] == UNLABELLED, probabilities, is_label)


def _scores(pool: Pool, space: Space, labels: Ints, used: Mask) -> Floats:
    """A blend of the adversarial model and kernel regression."""
    settings, points = pool.settings, space.points
    by_kernel = _kernel_scores(space, labels)
    class_sizes = np.maximum(softmax(SHARPER * by_kernel[used], axis=1).sum(axis=0), 1)
    view_pairs = np.zeros((0, 2, points.shape[1]), dtype=np.float32)
    if pool.views:
        view_pairs = np.stack([points[pool.views.rows], space.view_points(pool.views)], axis=1)
        view_pairs = view_pairs[(used & (labels == UNLABELLED))[pool.views.rows]]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(settings.seed)
        by_head = head_scores(
            torch.from_numpy(points),
            torch.from_numpy(labels).long(),
            unlabelled=torch.from_numpy(np.flatnonzero(used & (labels == UNLABELLED))),
            view_pairs=torch.from_numpy(view_pairs),
            class_shares=torch.from_numpy(class_sizes / class_sizes.sum()),
            settings=settings,
        )
    return settings.head_share * by_head.numpy() + (1 - settings.head_share) * by_kernel


def _spread(probabilities: Floats, labels: Ints, space: Space) -> Floats:
    """Let each image hear its neighbours, the labelled ones with their true class."""
    spread = probabilities
    for _ in range(SPREAD_ROUNDS):
        spread = (1 - SPREAD) * probabilities + SPREAD * (space.graph @ _clamped(spread, labels))
    return spread / spread.sum(axis=1, keepdims=True)
