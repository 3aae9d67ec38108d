"""What the published model and the labels of this moment say, by item and class."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldmark.app.model.calibrating import calibration
from fieldmark.app.model.published import Model
from fieldmark.app.model.standings import Standings
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints, Mask
from fieldmark.engine.learning.query import choose
from fieldmark.engine.learning.snapshot import GUESSES
from fieldmark.engine.learning.suggestions import FAMILIAR, Suggester
from fieldmark.engine.statistics.calibration import Calibration
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.records import TRUSTED

EXAMPLES = 4
SURE_OF_CLASS = 0.6
SURE_OF_PARENT = 0.8


class Suggestion(NamedTuple):
    label: str
    probability: float
    examples: list[str]
    """Pinned examples of this class, then its labelled images that look most alike."""


class Advice:
    """The engine numbers the classes: the model's first, then those labelled since."""

    def __init__(self, store: Store, model: Model, before: "Advice | None" = None) -> None:
        self.store, self.model = store, model
        earlier = before.standings if before and before.model is model else None
        self.standings: Standings = Standings.of(store, model, earlier)
        self.revision = self.standings.revision
        self.known, self.awaited = store.state.classes(), store.checks.awaited()
        rows = np.flatnonzero(self.standings.are(*TRUSTED))
        used, places = np.unique(self.standings.class_ids[rows], return_inverse=True)
        taught = [own for own in used.tolist() if own in self.known.teaching]
        self.classes: list[int] = list(dict.fromkeys([*model.classes, *taught]))
        self._numbers = numbers = {own: number for number, own in enumerate(self.classes)}
        self.labels = np.full(len(model.items), UNLABELLED, dtype=np.int32)
        self.labels[rows] = np.array(
            [numbers[own] if own in self.known.teaching else UNLABELLED for own in used.tolist()]
        )[places]
        self.has_examples = bool(taught)

    @cached_property
    def _suggester(self) -> Suggester:
        ruled_out = {
            row: [self._numbers[own] for own in classes if own in self._numbers]
            for row, classes in self.standings.rejected.items()
        }
        return Suggester(self.model.snapshot, self.labels, ruled_out)

    def name(self, number: int) -> str:
        return self.known[self.classes[number]].name

    def number(self, label: str | int) -> int:
        """One past the last for a class that has no example."""
        return self._numbers.get(self.known.id_of(label) or 0, len(self.classes))

    def questions(self, count: int, pending: Collection[str]) -> list[str]:
        """Undecided items by their worth, then those of an open check, then skipped ones."""
        # An item that was set aside counts as asked, or its look-alikes would all follow it.
        asked = ~self.standings.are(None) | self.mask([*self.awaited, *pending])
        last = dict.fromkeys([*self.awaited, *self.items_at(self.rows_with("skipped"))])
        chosen = self.items_at(choose(self.model.snapshot, count, asked))
        return [*chosen, *(item for item in last if item not in pending)][:count]

    def suggestions(self, item: str, count: int) -> list[Suggestion]:
        if (row := self.model.rows.get(item)) is None:
            return []
        labels, probabilities = self._suggester.ranked(np.array([row]), count)
        calibrated = self.calibration.ranked(probabilities)[0]
        return [
            Suggestion(self.name(label), float(probability), self._examples(row, label))
            for label, probability in zip(labels[0], calibrated, strict=True)
            if label != UNLABELLED
        ]

    def examples(self, item: str, name: str) -> list[str]:
        return self._examples(self.model.rows[item], self.number(name))

    def _examples(self, row: int, label: int) -> list[str]:
        own = self.classes[label] if label < len(self.classes) else 0
        pinned = [item for item in self.pinned[own] if item != self.model.items[row]]
        nearest = self.items_at(self._suggester.examples(row, label, EXAMPLES))
        return list(dict.fromkeys(pinned[: EXAMPLES // 2] + nearest))[:EXAMPLES]

    def likeness(self, item: str, label: str | int) -> Floats:
        """The direction in which the item becomes more like its nearest examples of a class."""
        name = self.known[label].name
        examples = self._suggester.examples(self.model.rows[item], self.number(name), 2 * EXAMPLES)
        if not len(examples):
            raise InputError(f"The class {name!r} has no other example to compare with.")
        return self.model.snapshot.points[examples].mean(axis=0, dtype=np.float32)

    @cached_property
    def pinned(self) -> dict[int, list[str]]:
        by_class = defaultdict(list)
        for item, own in self.store.state.pinned():
            by_class[own].append(item)
        return by_class

    def sure_parent(self, suggestions: list[Suggestion]) -> tuple[str, float] | None:
        """A parent and its probability, where the model is sure of that but of no class."""
        totals: dict[str, float] = defaultdict(float)
        for label, probability, _ in suggestions:
            if parent := self.known[label].parent:
                totals[parent] += probability
        if totals and suggestions[0].probability < SURE_OF_CLASS:
            parent, total = max(totals.items(), key=lambda item: item[1])
            return (parent, total) if total >= SURE_OF_PARENT else None
        return None

    def is_unfamiliar(self, item: str) -> bool:
        """Whether the item is unlike every class known so far."""
        return item in self.model.rows and self._suggester.is_unfamiliar(self.model.rows[item])

    @cached_property
    def calibration(self) -> Calibration:
        return calibration(self.store, self.model.info.recipe)

    @cached_property
    def settled(self) -> Mask:
        """The items that need no guess."""
        return ~self.standings.are(None, "skipped", "unsure")

    @cached_property
    def best(self) -> tuple[Ints, Floats]:
        """Each item's guess, or UNLABELLED, and the model's own confidence in it."""
        labels, confidences = self._suggester.best()
        labels[self.settled] = UNLABELLED
        return labels, confidences

    @cached_property
    def guessed_ids(self) -> Ints:
        """0 where there is no guess."""
        return np.array([*self.classes, 0])[self.best[0]]

    @cached_property
    def confidences(self) -> Floats:
        return self.calibration(self.best[1])

    def guess(self, item: str) -> tuple[str, float] | None:
        """The likeliest class of an item without a label, and the chance that it is right."""
        row = self.model.rows.get(item)
        if row is None or (label := self.best[0][row]) == UNLABELLED:
            return None
        return self.name(label), float(self.confidences[row])

    def guesses(self) -> dict[str, tuple[str, float, bool]]:
        """By item: the class, the chance that it is right, and whether it may be a new one."""
        names: dict[int, str] = {own.id: own.name for own in self.known}
        columns = self.guessed_ids, self.confidences, self.model.snapshot.familiarity < FAMILIAR
        rows = zip(self.model.items, *(column.tolist() for column in columns), strict=True)
        return {item: (names[own], sure, is_new) for item, own, sure, is_new in rows if own}

    def differing(self, item: str, others: Iterable[str]) -> set[str]:
        """Those of a burst's other items that seem to be of another class than this one."""
        if item not in self.model.rows:
            return set()
        rows = self.rows_of([item, *others])
        return set(self.items_at(rows[self._suggester.differing(rows, self.labels[rows])]))

    def soft_labels(self, items: Iterable[str]) -> dict[str, dict[str, float]]:
        rows, found = self.rows_of(items), {}
        labels, probabilities = self._suggester.ranked(rows, GUESSES)
        chances = self.calibration.ranked(probabilities).astype(float).round(4)
        for item, *ranking in zip(
            self.items_at(rows), labels.tolist(), chances.tolist(), strict=True
        ):
            pairs = zip(*ranking, strict=True)
            found[item] = {self.name(c): p for c, p in pairs if p and c != UNLABELLED}
        return found

    def outputs(self) -> tuple[list[str], Floats]:
        """The model's classes as they stand today, and which of them each of its own has become."""
        now = [own and own.name for own in map(self.known.get, self.model.classes)]
        names = [name for name in dict.fromkeys(now) if name]
        return names, np.array([[own == name for name in names] for own in now], dtype=np.float32)

    def guessed_as(self, label: str | int) -> Mask:
        return self.best[0] == self.number(label)

    def chance_of(self, label: str | int) -> Floats:
        """For each item, the published model's probability of this class."""
        snapshot = self.model.snapshot
        is_class = snapshot.guesses == self.number(label)
        return (self.calibration.ranked(snapshot.probabilities) * is_class).sum(axis=1)

    def rows_with(self, *statuses: str) -> Ints:
        """The oldest decision first."""
        rows = np.flatnonzero(self.standings.are(*statuses))
        return rows[np.argsort(self.standings.actions[rows], kind="stable")]

    def items_at(self, rows: Iterable[int]) -> list[str]:
        return [self.model.items[row] for row in rows]

    def rows_of(self, items: Iterable[str]) -> Ints:
        rows = self.model.rows
        return np.array([rows[item] for item in items if item in rows], dtype=int)

    def mask(self, items: Iterable[str]) -> Mask:
        mask = np.zeros(len(self.model.items), dtype=bool)
        mask[self.rows_of(items)] = True
        return mask
