"""Which classes the guesses of each class really belong to, and in what numbers."""

import numpy as np

from fieldmark.engine.arrays import Floats, Ints

# A class's own checks outweigh the model's opinion once there are this many.
PRIOR_CHECKS = 20
LARGEST_GROUP = 7
WORTH_SHOWING = 1.0


def expected_confusion(
    guesses: Ints, probabilities: Floats, classes: int, checked: Floats | None = None
) -> Floats:
    """[guessed, true] image counts, from ranked calibrated guesses and from `checked` counts."""
    cells = guesses[:, :1].astype(np.int64) * classes + guesses
    counts = np.bincount(cells.ravel(), probabilities.ravel(), classes**2).reshape(classes, -1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    if checked is not None and checked.sum():
        # The model has learnt since the checks, so their errors count as far as errors remain.
        right = np.diag(checked.diagonal())
        then = max(1 - right.sum() / checked.sum(), 1e-9)
        now = 1 - counts.trace() / max(counts.sum(), 1e-9)
        shares = PRIOR_CHECKS * shares + right + (checked - right) * min(now / then, 1)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-9)
    return shares * np.bincount(guesses[:, :1].ravel(), minlength=classes)[:, None]


def look_alike_groups(confusion: Floats) -> list[list[int]]:
    """Small groups of classes that are mistaken for each other, the most confused first."""
    both_ways = np.triu(confusion + confusion.T, 1)
    pairs = np.argwhere(both_ways >= WORTH_SHOWING).tolist()
    group_of = {label: [label] for pair in pairs for label in pair}
    for first, second in sorted(pairs, key=lambda pair: -both_ways[*pair]):
        one, other = group_of[first], group_of[second]
        if one is not other and len(one) + len(other) <= LARGEST_GROUP:
            group_of.update(dict.fromkeys(one + other, one + other))
    groups = {tuple(group) for group in group_of.values() if len(group) > 1}
    return sorted(map(list, groups), key=lambda g: (-both_ways[np.ix_(g, g)].sum(), g))
