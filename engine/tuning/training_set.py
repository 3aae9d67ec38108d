"""What a backbone is fine-tuned on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image

from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, Mask

SHARPER = 2
LEAST_SURE_SHARE = 0.5


class Lesson(NamedTuple):
    """Each array has a row for every image. No image has more than one kind of label."""

    picture: Callable[[int, int], Image.Image]
    """Of a row. A large one may shrink, but no side below the second argument."""
    classes: int
    labels: Ints
    """To learn from."""
    validation: Ints
    """To stop early and choose lambda by."""
    tests: Ints
    """Only ever scored."""
    guesses: Floats | None = None
    """[images, classes], from a model that knew `labels` alone."""
    unseen: Mask | None = None
    """Images that training may not even see unlabelled."""

    @property
    def seen(self) -> Ints:
        return np.arange(len(self.labels)) if self.unseen is None else np.flatnonzero(~self.unseen)

    @property
    def labelled(self) -> Ints:
        return np.flatnonzero(self.labels != UNLABELLED)

    @property
    def unlabelled(self) -> Ints:
        """Without those whose guess is least sure. Where all are labelled, all serve."""
        rows = np.setdiff1d(self.seen, self.labelled)
        if not len(rows) or self.guesses is None:
            return rows if len(rows) else self.labelled
        sureness = self.guesses[rows].max(axis=1)
        return rows[sureness >= np.quantile(sureness, LEAST_SURE_SHARE)]

    def targets(self, rows: Ints) -> Floats:
        """[rows, classes]: the label, or else the sharpened guess, or else nothing."""
        targets = (self.labels[rows, None] == np.arange(self.classes)).astype(np.float32)
        if self.guesses is not None:
            guessed = self.labels[rows] == UNLABELLED
            sharp = self.guesses[rows[guessed]] ** SHARPER
            targets[guessed] = sharp / np.maximum(sharp.sum(axis=1, keepdims=True), 1e-9)
        return targets
