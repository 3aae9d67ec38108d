"""One retraining: from the pool and its labels to a snapshot."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional as F

from fieldmark.engine.arrays import (
    ALONE,
    UNLABELLED,
    Floats,
    Ints,
    Mask,
    balanced_sample,
    sightings_by_class,
)
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.backbone.device import Placement, best_device
from fieldmark.engine.learning import adversarial, kernel
from fieldmark.engine.learning.adversarial import Adapter, Prototypes
from fieldmark.engine.learning.classifier import Classifier, Guesses, ranked
from fieldmark.engine.learning.head import train_head
from fieldmark.engine.learning.jury import Jury, lead
from fieldmark.engine.learning.kernel import KernelRegression
from fieldmark.engine.learning.neighbours import nearest
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.snapshot import Snapshot
from fieldmark.engine.learning.space import NEIGHBOURS_SHARE, Space

MOST_SUPPORTS = 4000
TIGHTENING_ROUNDS = 3
SHARPER = 1.5
# Where tightening finds real classes, the graph keeps about all of its cohesion. Where it only
# hardens the model's own guesses, it stirs up noise, and about a third is lost.
LEAST_COHESION = 0.8
FEWEST_JUDGES, FEWEST_IN_A_CLASS, PLAIN_LEAD = 50, 3, 2
SPREAD = 0.4
SPREAD_ROUNDS = 6


class Blend(NamedTuple):
    """The last fields of a `Snapshot`."""

    supports: Ints
    kernel_weights: Floats
    adapter: Floats
    head: Floats
    bias: Floats


def retrain(
    pool: Pool, labels: Ints, others: Iterable[Descriptors] = (), bursts: Ints | None = None
) -> Snapshot:
    """Learn from the pool, then apply the result to `others`, a chunk at a time.

    `labels` covers the pool and then the others, with a class from 0 up, or UNLABELLED. So do
    `bursts`, if the others are in any.
    """
    core, start = _learn(pool, labels[: len(pool.descriptors.vectors)]), 0
    if len(labels) == len(core.points):
        return core
    columns = [np.empty((len(labels), *part.shape[1:]), part.dtype) for part in core[:5]]
    for chunk in chain([Guesses(*core[:5])], map(Classifier(core).guess, others)):
        for column, part in zip(columns, chunk, strict=True):
            column[start : start + len(part)] = part
        start += len(chunk.points)
    bursts = np.full(len(labels), ALONE) if bursts is None else bursts
    return Snapshot._make([*columns, labels, bursts, *core[7:]])


def _learn(pool: Pool, labels: Ints) -> Snapshot:
    space = pool.space(labels)
    nothing = np.zeros((len(labels), 0), dtype=np.float32)
    probabilities, familiarity = nothing, np.zeros(len(labels), dtype=np.float32)
    width = space.points.shape[1]
    blend = Blend(np.arange(0), nothing[:0], np.eye(width), np.zeros((width, 0)), nothing[0])
    if labels.max() != UNLABELLED:
        # Before tightening, which draws an unnamed class into the one that it is guessed to be.
        familiarity = nearest(space.points, space.points[labels != UNLABELLED], 1)[1][:, 0]
        used = pool.used(labels)
        space = _as_smooth_as_helps(_tighten(space, labels, np.flatnonzero(used)), labels)
        blend, scores = _blend(pool, space, labels, used)
        probabilities = _spread(_softmax(scores), labels, space)
    guesses, chances = ranked(torch.from_numpy(probabilities))
    return Snapshot._make(
        [
            *(space.points.astype("f2"), guesses.astype("i2"), chances.astype("f4")),
            *(familiarity.astype("f2"), np.arange(len(labels), dtype="i4"), labels),
            pool.bursts,
            *space.neighbours,
            *space.whitening,
            *(space.own.astype("f2"), np.linalg.norm(space.mixed, axis=1), space.closest),
            np.array([space.share, _spreading(space)], "f4"),
            _clamped(probabilities, labels).astype("f4"),
            *blend,
        ]
    )


def _softmax(scores: Floats) -> Floats:
    return torch.from_numpy(scores).softmax(1).numpy()


def _tighten(start: Space, labels: Ints, rows: Ints) -> Space:
    """Guess every class, learn what varies within the guessed classes, find neighbours anew."""
    space = start
    for _ in range(TIGHTENING_ROUNDS):
        guesses = _softmax(SHARPER * _kernel(space, labels)[0].scores(space.points))
        space = start.tightened(rows, _clamped(guesses, labels)[rows])
        if space.cohesion < LEAST_COHESION * start.cohesion:
            return start
    return space


def _as_smooth_as_helps(space: Space, labels: Ints) -> Space:
    """Once the labels can tell, the graph keeps its full weight only if it predicts them better."""
    known = labels != UNLABELLED
    is_common = sightings_by_class(labels[known], space.bursts[known]) >= FEWEST_IN_A_CLASS
    jury = Jury(np.where(is_common[labels], labels, UNLABELLED), space.bursts)
    if jury.size < FEWEST_JUDGES:
        return space
    smooth, plain = (jury.errors(points[jury.rows]) for points in (space.points, space.own))
    return space if lead(smooth, plain) > PLAIN_LEAD else space.loosened()


def _kernel(space: Space, labels: Ints) -> tuple[KernelRegression, Ints]:
    supports = balanced_sample(labels, MOST_SUPPORTS)
    return KernelRegression(space.points[supports], labels[supports]), supports


def _clamped(probabilities: Floats, labels: Ints) -> Floats:
    """The same, with each labelled image sure of its label."""
    is_label = labels[:, None] == np.arange(probabilities.shape[1])
    return np.where(labels[:, None] == UNLABELLED, probabilities, is_label)


def _blend(pool: Pool, space: Space, labels: Ints, used: Mask) -> tuple[Blend, Floats]:
    """A blend of the adversarial model and kernel regression, and its scores for the pool."""
    settings, points = pool.settings, space.points
    regression, supports = _kernel(space, labels)
    by_kernel = regression.scores(points)
    class_sizes = np.maximum(_softmax(SHARPER * by_kernel[used]).sum(axis=0), 1)
    view_pairs = np.zeros((0, 2, points.shape[1]), dtype=np.float32)
    if pool.views:
        view_pairs = np.stack([points[pool.views.rows], space.view_points(pool.views)], axis=1)
        view_pairs = view_pairs[(used & (labels == UNLABELLED))[pool.views.rows]]

    def train_on(device: torch.device, _: int) -> tuple[Adapter, Prototypes]:
        torch.default_generator.manual_seed(settings.seed)
        return train_head(
            torch.from_numpy(points).to(device),
            torch.from_numpy(labels).to(device, torch.long),
            unlabelled=torch.from_numpy(np.flatnonzero(used & (labels == UNLABELLED))),
            view_pairs=torch.from_numpy(view_pairs).to(device),
            class_shares=torch.from_numpy(class_sizes / class_sizes.sum()).to(device),
            settings=settings,
        )

    with torch.random.fork_rng(devices=[]):
        adapter, prototypes = Placement(best_device()).run(train_on)
    share, by_head = settings.head_share, prototypes(adapter(torch.from_numpy(points))).numpy()
    blended = share * by_head + (1 - share) * by_kernel
    # Labelled images are scored as if unlabelled, or a second opinion would be told the first.
    scores = np.where(labels[:, None] == UNLABELLED, blended, by_kernel)
    scores[supports] = regression.left_out_scores(space.bursts[supports])
    blend = Blend(
        supports,
        (1 - share) / kernel.TEMPERATURE * regression.weights,
        adapter.change.numpy(),
        share / adversarial.TEMPERATURE * F.normalize(prototypes.weight).T.numpy(),
        share * prototypes.bias.numpy() + (1 - share) / kernel.TEMPERATURE * regression.mean,
    )
    return blend, scores


def _spreading(space: Space) -> float:
    return SPREAD * space.share / NEIGHBOURS_SHARE


def _spread(probabilities: Floats, labels: Ints, space: Space) -> Floats:
    """Let each image hear its neighbours, the labelled ones with their true class."""
    spread, share = probabilities, _spreading(space)
    for _ in range(SPREAD_ROUNDS):
        spread = (1 - share) * probabilities + share * (space.graph @ _clamped(spread, labels))
    return spread / spread.sum(axis=1, keepdims=True)
