"""What the published model and the labels of this moment say, by path and class name."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldmark.app.model import Model, number_labels
from fieldmark.engine.arrays import UNLABELLED, Floats, Mask
from fieldmark.engine.query import choose
from fieldmark.engine.suggestions import Suggester
from fieldmark.store.errors import InputError
from fieldmark.store.state import LabelState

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
        self.labels, self.classes = number_labels(state, model.rows, model.classes)
        numbers = {name: number for number, name in enumerate(self.classes)}
        ruled_out = {
            model.rows[path]: [numbers[name] for name in names if name in numbers]
            for path, names in state.rejected.items()
            if path in model.rows
        }
        self._suggester = Suggester(model.snapshot, self.labels, ruled_out)

    def questions(self, count: int, pending: Collection[str]) -> list[str]:
        """Undecided images by their worth, then skipped ones, longest skipped first."""
        # An image that was set aside counts as asked, or its look-alikes would all follow it.
        asked = self.mask(self.state.decisions) | self.mask(pending)
        rows = choose(self.model.snapshot, count, asked)
        skipped = [
            path
            for path, decision in self.state.decisions.items()
            if decision.status == "skipped" and path in self.model.rows and path not in pending
        ]
        return ([self.model.paths[row] for row in rows] + skipped)[:count]

    def suggestions(self, path: str, count: int) -> list[Suggestion]:
        if (row := self.model.rows.get(path)) is None:
            return []
        labels, probabilities = self._suggester.ranked(np.array([row]), count)
        return [
            Suggestion(self.classes[label], float(probability), self._examples(row, label))
            for label, probability in zip(labels[0], probabilities[0], strict=True)
            if label != UNLABELLED
        ]

    def _examples(self, row: int, label: int) -> list[str]:
        pinned = [p for p in self.pinned(self.classes[label]) if p != self.model.paths[row]]
        nearest = [self.model.paths[r] for r in self._suggester.examples(row, label, EXAMPLES)]
        return list(dict.fromkeys(pinned[: EXAMPLES // 2] + nearest))[:EXAMPLES]

    def likeness(self, path: str, name: str) -> Floats:
        """The direction in which the image becomes more like its nearest examples of a class."""
        label = self.classes.index(name) if name in self.classes else UNLABELLED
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
    def guesses(self) -> dict[str, tuple[str, float]]:
        """The likeliest class and its probability, for each usable image without a label."""
        settled = [p for p, d in self.state.decisions.items() if d.label or d.status == "unusable"]
        rows = np.flatnonzero(~self.mask(settled))
        labels, probabilities = self._suggester.ranked(rows, 1)
        return {
            self.model.paths[row]: (self.classes[label], float(probability))
            for row, label, probability in zip(rows, labels.flat, probabilities.flat, strict=False)
            if label != UNLABELLED
        }

    def mask(self, paths: Collection[str]) -> Mask:
        mask = np.zeros(len(self.model.paths), dtype=bool)
        mask[[self.model.rows[path] for path in paths if path in self.model.rows]] = True
        return mask
