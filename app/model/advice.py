"""What the published model and the labels of this moment say, by path and class name."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldmark.app.model.published import Model, number_labels
from fieldmark.app.quality import accuracy as findings
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, Mask
from fieldmark.engine.learning.query import choose
from fieldmark.engine.learning.snapshot import GUESSES
from fieldmark.engine.learning.suggestions import Suggester
from fieldmark.engine.statistics.calibration import Calibration
from fieldmark.store.errors import InputError
from fieldmark.store.labels.state import LabelState
from fieldmark.store.records import Prediction

EXAMPLES = 4
SURE_OF_CLASS = 0.6
SURE_OF_PARENT = 0.8


class Suggestion(NamedTuple):
    label: str
    probability: float
    examples: list[str]
    """Pinned examples of this class, then its labelled images that look most alike."""


class Advice:
    def __init__(self, model: Model, state: LabelState) -> None:
        self.model = model
        self.state = state
        self.labels, self.classes = number_labels(state.teaching_labels, model.rows, model.classes)
        self._numbers = numbers = {name: number for number, name in enumerate(self.classes)}
        ruled_out = {
            model.rows[path]: [numbers[name] for name in names if name in numbers]
            for path, names in state.rejected.items()
            if path in model.rows
        }
        self._suggester = Suggester(model.snapshot, self.labels, ruled_out)

    def questions(self, count: int, pending: Collection[str]) -> list[str]:
        """Undecided images by their worth, then those of an open audit, then skipped ones."""
        # An image that was set aside counts as asked, or its look-alikes would all follow it.
        asked = self.mask([*self.state.decisions, *self.state.awaited, *pending])
        rows = choose(self.model.snapshot, count, asked)
        skipped = [
            path
            for path, decision in self.state.decisions.items()
            if decision.status == "skipped" and path in self.model.rows
        ]
        last = [
            path for path in dict.fromkeys([*self.state.awaited, *skipped]) if path not in pending
        ]
        return ([self.model.paths[row] for row in rows] + last)[:count]

    def suggestions(self, path: str, count: int) -> list[Suggestion]:
        if (row := self.model.rows.get(path)) is None:
            return []
        labels, probabilities = self._suggester.ranked(np.array([row]), count)
        calibrated = self.calibration.ranked(probabilities)[0]
        return [
            Suggestion(self.classes[label], float(probability), self._examples(row, label))
            for label, probability in zip(labels[0], calibrated, strict=True)
            if label != UNLABELLED
        ]

    def examples(self, path: str, name: str) -> list[str]:
        return self._examples(self.model.rows[path], self._numbers[name])

    def _examples(self, row: int, label: int) -> list[str]:
        pinned = [p for p in self.pinned(self.classes[label]) if p != self.model.paths[row]]
        nearest = [self.model.paths[r] for r in self._suggester.examples(row, label, EXAMPLES)]
        return list(dict.fromkeys(pinned[: EXAMPLES // 2] + nearest))[:EXAMPLES]

    def likeness(self, path: str, name: str) -> Floats:
        """The direction in which the image becomes more like its nearest examples of a class."""
        label = self._numbers.get(name, UNLABELLED)
        examples = self._suggester.examples(self.model.rows[path], label, 2 * EXAMPLES)
        if not len(examples):
            raise InputError(f"The class {name!r} has no other example to compare with.")
        return self.model.snapshot.points[examples].mean(axis=0, dtype=np.float32)

    def pinned(self, name: str) -> list[str]:
        info = self.state.classes.get(name)
        return [p for p in info.pinned if self.state.labels.get(p) == name] if info else []

    def sure_parent(self, suggestions: list[Suggestion]) -> tuple[str, float] | None:
        """A parent and its probability, where the model is sure of that but of no class."""
        totals: dict[str, float] = defaultdict(float)
        for label, probability, _ in suggestions:
            if parent := self.state.classes[label].parent:
                totals[parent] += probability
        if totals and suggestions[0].probability < SURE_OF_CLASS:
            parent, total = max(totals.items(), key=lambda item: item[1])
            return (parent, total) if total >= SURE_OF_PARENT else None
        return None

    def is_unfamiliar(self, path: str) -> bool:
        """Whether the image is unlike every class known so far."""
        return path in self.model.rows and self._suggester.is_unfamiliar(self.model.rows[path])

    @cached_property
    def calibration(self) -> Calibration:
        return findings.calibration(self.state, self.model.info.recipe)

    @cached_property
    def settled(self) -> Mask:
        """The images that need no guess."""
        decisions = self.state.decisions.items()
        return self.mask(p for p, d in decisions if d.label or d.status == "unusable")

    @cached_property
    def best(self) -> tuple[Ints, Floats]:
        """Each image's guess, or UNLABELLED, and the model's own confidence in it."""
        labels, confidences = self._suggester.best()
        labels[self.settled] = UNLABELLED
        return labels, confidences

    @cached_property
    def confidences(self) -> Floats:
        return self.calibration(self.best[1])

    def guess(self, path: str) -> tuple[str, float] | None:
        """The likeliest class of an image without a label, and the chance that it is right."""
        row = self.model.rows.get(path)
        if row is None or (label := self.best[0][row]) == UNLABELLED:
            return None
        return self.classes[label], float(self.confidences[row])

    def predictions(self) -> dict[str, Prediction]:
        """Every guess, by path."""
        guesses = zip(
            self.model.paths, self.best[0].tolist(), self.confidences.tolist(), strict=True
        )
        return {
            path: Prediction(path, self.classes[label], confidence, "predicted")
            for path, label, confidence in guesses
            if label != UNLABELLED
        }

    def soft_labels(self, paths: Iterable[str]) -> dict[str, dict[str, float]]:
        rows, found = self.rows_of(paths), {}
        labels, probabilities = self._suggester.ranked(rows, GUESSES)
        chances = self.calibration.ranked(probabilities).astype(float).round(4)
        for row, *ranking in zip(rows, labels.tolist(), chances.tolist(), strict=True):
            pairs = zip(*ranking, strict=True)
            found[self.model.paths[row]] = {
                self.classes[c]: p for c, p in pairs if p and c != UNLABELLED
            }
        return found

    def guessed_as(self, name: str) -> Mask:
        return self.best[0] == self._numbers.get(name, len(self.classes))

    def labelled_as(self, name: str) -> Mask:
        return self.labels == self._numbers.get(name, len(self.classes))

    def chance_of(self, name: str) -> Floats:
        """For each image, the published model's probability of this class."""
        snapshot = self.model.snapshot
        is_class = snapshot.guesses == self._numbers.get(name, UNLABELLED)
        return (self.calibration.ranked(snapshot.probabilities) * is_class).sum(axis=1)

    def rows_of(self, paths: Iterable[str]) -> Ints:
        rows = self.model.rows
        return np.array([rows[path] for path in paths if path in rows], dtype=int)

    def mask(self, paths: Iterable[str]) -> Mask:
        mask = np.zeros(len(self.model.paths), dtype=bool)
        mask[self.rows_of(paths)] = True
        return mask
