"""Choosing from the images themselves how large they are shown, and whether turned."""

import numpy as np
import torch

from fieldmark.engine.tuning.network import Network
from fieldmark.engine.tuning.pictures import SMALL_CROP_SIDE, Framing, Pictures
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.training_set import Lesson

SAMPLE = 96
TINY_IMAGES = 100
# The side for embedding, and for training: small crops teach nearly as much in far less time.
TINY_SIDES = (140, 126)
USUAL_SIDES = (224, 140)
UPRIGHT_IS_PLAIN = 0.85
FOLDS = 4


def choose_framing(network: Network, plan: Plan, lesson: Lesson) -> Framing:
    rows = np.random.default_rng(0).permutation(len(lesson.labels))[:SAMPLE]
    if plan.side:
        side = crop_side = plan.side
    else:
        longest = np.median([max(lesson.picture(row, 2 * TINY_IMAGES).size) for row in rows])
        side, crop_side = TINY_SIDES if longest <= TINY_IMAGES else USUAL_SIDES
    sides = map(network.backbone.fitting, (side, crop_side, crop_side * SMALL_CROP_SIDE))
    framing = Framing(next(sides), next(sides), next(sides))
    if not plan.may_turn:
        return framing
    upright = torch.cat(list(Pictures(lesson, framing).whole(rows)))
    return framing._replace(turns=upright_told_apart(network, upright) < UPRIGHT_IS_PLAIN)


@torch.no_grad()
def upright_told_apart(network: Network, pixels: torch.Tensor) -> float:
    """How often a classifier tells an image from its quarter turn. Chance is 0.5."""
    both = torch.cat([pixels, pixels.rot90(1, (1, 2))])
    vectors = torch.cat([network.features(part).vectors for part in both.split(32)]).cpu().numpy()
    is_turned, images = np.divmod(np.arange(len(both)), len(pixels))
    ridge, signs, right = vectors.var(axis=0).sum() + 1e-6, 2 * is_turned - 1, 0
    # Ridge regression by hand, since scikit-learn's OpenMP runtime must not meet PyTorch's.
    for fold in range(FOLDS):
        known = images % FOLDS != fold
        centred = vectors - vectors[known].mean(axis=0)
        products = centred @ centred[known].T
        weights = np.linalg.solve(products[known] + ridge * np.eye(known.sum()), signs[known])
        right += int(((products[~known] @ weights > 0) == is_turned[~known]).sum())
    return right / len(both)
