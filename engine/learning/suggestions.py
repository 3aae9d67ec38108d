"""Soft labels now: the last snapshot, corrected by the labels given since."""

from collections.abc import Mapping

import numpy as np

from fieldmark.engine.arrays import (
    UNLABELLED,
    Floats,
    Ints,
    Mask,
    balanced_sample,
    sightings,
    top_k,
)
from fieldmark.engine.learning import paws
from fieldmark.engine.learning.snapshot import Snapshot

CHUNK = 4096
FAMILIAR = 0.5
MOST_SUPPORTS = 8000
MOST_RESCORED = 8192
NEARBY = 4
# The cosine under which frames of a burst differ: if guessed alike, if not, and before guesses.
DIFFERING, DIFFERING_GUESS, DIFFERING_UNTAUGHT = 0.2, 0.6, 0.4


class Suggester:
    def __init__(
        self, snapshot: Snapshot, labels: Ints, ruled_out: Mapping[int, list[int]] = {}
    ) -> None:
        """`labels` numbers classes as the snapshot does; newer classes follow on."""
        self._snapshot = snapshot
        self._ruled_out = ruled_out
        changed = np.flatnonzero(labels != snapshot.trained_on)
        self._fresh = changed[labels[changed] != UNLABELLED][:MOST_SUPPORTS]
        self._is_behind = bool(len(changed))
        self._rows = np.union1d(balanced_sample(labels, MOST_SUPPORTS), self._fresh)
        self._labels = labels[self._rows]
        self._points = snapshot.points[self._rows].astype(np.float32)
        self._is_fresh = self._labels != snapshot.trained_on[self._rows]
        self._classes = int(max(labels.max(), snapshot.trained_on.max())) + 1
        self._exists = np.bincount(self._labels, minlength=self._classes) > 0

    def best(self) -> tuple[Ints, Floats]:
        """Each image's likeliest class, or UNLABELLED, and its probability."""
        snapshot, count = self._snapshot, len(self._snapshot.points)
        labels, probabilities = np.full(count, UNLABELLED), np.zeros(count, dtype=np.float32)
        if not len(self._rows):
            return labels, probabilities
        if snapshot.guesses.shape[1]:
            labels[:], probabilities[:] = snapshot.guesses[:, 0], snapshot.probabilities[:, 0]
            labels[~self._exists[labels]] = UNLABELLED
        labels[list(self._ruled_out)] = UNLABELLED
        # In a large pool, a new label moves only the guesses around it until the next model.
        near = np.full(len(snapshot.neighbours), self._is_behind and count <= MOST_RESCORED)
        near[snapshot.neighbours[snapshot.anchors[self._fresh], :NEARBY]] = True
        rows = np.flatnonzero(labels == UNLABELLED)
        rows = np.union1d(
            rows[:MOST_RESCORED], np.flatnonzero(near[snapshot.anchors])[:MOST_RESCORED]
        )
        if len(rows):
            labels[rows], probabilities[rows] = (part[:, 0] for part in self.ranked(rows, 1))
        return labels, probabilities

    def ranked(self, rows: Ints, count: int) -> tuple[Ints, Floats]:
        """The likeliest classes and their probabilities, [rows, at most count].

        Where too few classes are left for an image, its row ends in UNLABELLED.
        """
        if not len(self._rows) or not len(rows):
            return np.zeros((len(rows), 0), dtype=int), np.zeros((len(rows), 0))
        parts = [self._rank(rows[at : at + CHUNK], count) for at in range(0, len(rows), CHUNK)]
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    def _rank(self, rows: Ints, count: int) -> tuple[Ints, Floats]:
        # A ruled-out class's share goes to nobody: the answer may be a class not yet named.
        scores = np.where(self._exists, self._soft_labels(rows), -1)
        for place, row in enumerate(rows.tolist()):
            if row in self._ruled_out:
                scores[place, self._ruled_out[row]] = -1
        labels, probabilities = top_k(scores, count)
        return np.where(probabilities < 0, UNLABELLED, labels), probabilities.clip(0, 1)

    def is_unfamiliar(self, row: int) -> bool:
        """Whether no labelled image is anything like this one."""
        fresh = self._points[self._is_fresh] @ self._snapshot.points[row].astype(np.float32)
        return bool(
            len(self._rows) and fresh.max(initial=self._snapshot.familiarity[row]) < FAMILIAR
        )

    def differing(self, rows: Ints, labels: Ints) -> Mask:
        """Which frames of a burst seem to be of another class than the first."""
        points = self._snapshot.points[rows].astype(np.float32)
        limits: Floats = np.full(len(rows), DIFFERING_UNTAUGHT)
        if self._exists.sum() > 1:
            classes = np.where(labels == UNLABELLED, self.ranked(rows, 1)[0][:, 0], labels)
            limits = np.where(classes == classes[0], DIFFERING, DIFFERING_GUESS)
        differs = points @ points[0] < limits
        is_known = (labels != UNLABELLED) & (labels[0] != UNLABELLED)
        return np.where(is_known, labels != labels[0], differs)

    def _soft_labels(self, rows: Ints) -> Floats:
        snapshot = self._snapshot
        model = paws.vote(snapshot.guesses[rows], snapshot.probabilities[rows], self._classes)
        if not self._is_behind:
            return model
        supports, weights = paws.attention(snapshot.points[rows], self._points, self._labels)
        # Labels that the model has not seen vote for themselves, and it speaks for the others.
        fresh = weights * self._is_fresh[supports]
        withdrawn = model[:, ~self._exists].sum(axis=1, keepdims=True)
        model_share = np.maximum(1 - fresh.sum(axis=1, keepdims=True), 0)
        votes = fresh + weights * model_share * withdrawn
        return paws.vote(self._labels[supports], votes, self._classes) + model_share * model

    def examples(self, row: int, label: int, count: int) -> Ints:
        """The labelled images of one class that look most like `row`, nearest first.

        A second frame of a burst shows nothing new, so it comes after every other burst's first.
        """
        members = np.flatnonzero((self._labels == label) & (self._rows != row))
        similarities = self._points[members] @ self._snapshot.points[row].astype(np.float32)
        rows = self._rows[members[np.argsort(-similarities)]]
        is_repeat = np.ones(len(rows), dtype=bool)
        is_repeat[np.unique(sightings(self._snapshot.bursts[rows]), return_index=True)[1]] = False
        return rows[np.argsort(is_repeat, kind="stable")[:count]]
