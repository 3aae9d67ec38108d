"""Class by class: how sure the guesses are, how often they were right, and how many there are."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.quality.accepting import proposal
from fieldmark.app.quality.accuracy import general_check, interval
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints
from fieldmark.engine.statistics.confusion import expected_confusion, look_alike_groups
from fieldmark.engine.statistics.intervals import TAIL, clopper_pearson, fewest_in_set, most_in_set

FEWEST_CHECKS = 5
FEW_LABELS = 3
TRUSTWORTHY = 0.8
OFTEN = 0.1
USUAL_MAX_ERROR = 0.05


class Share(NamedTuple):
    estimate: float
    low: float
    high: float
    checked: int


@dataclass(frozen=True)
class ClassFigures:
    id: int
    name: str
    is_critical: bool
    can_be_cleared: bool
    """It means nothing here, and enough of its guesses are sure to be worth testing."""
    labelled: int
    accepted: int
    predicted: int
    confidence: float | None
    """The mean over its guesses."""
    spread: list[int]
    """Its guesses in each tenth of confidence."""
    precision: Share | None
    recall: Share | None
    confused_with: list[tuple[str, float]]
    """The classes that its guesses probably belong to instead, with how many."""
    total: float
    total_range: tuple[int, int] | None

    @property
    def next_step(self) -> str:
        """One of: label, compare, check, accept, clear, or nothing."""
        if not self.predicted:
            return ""
        if self.can_be_cleared:
            return "clear"
        if self.precision and self.precision.low >= TRUSTWORTHY and not self.is_critical:
            return "accept"
        if self.confused_with and self.confused_with[0][1] >= OFTEN * self.predicted:
            return "compare"
        rate = self.precision.estimate if self.precision else self.confidence or 0
        is_weak = self.labelled < FEW_LABELS or rate < TRUSTWORTHY
        return "label" if is_weak or self.is_critical else "check"


class ClassReport:
    def __init__(self, advice: Advice) -> None:
        store = advice.store
        self._advice, self._counts, self._general = (
            advice,
            store.state.counts(),
            general_check(store),
        )
        # The check that the accuracy rests on is not displaced by a later false start.
        self._samples = [self._general] if self._general else []
        self._samples += [
            (check, store.checks.counted(check))
            for check in store.checks.newest_first()
            if check.terms.label and not check.is_acceptance
        ]
        self._samples.sort(key=lambda sample: -sample[0].id)

    @cached_property
    def _guessed(self) -> Ints:
        return np.flatnonzero(~self._advice.settled | self._advice.standings.are("accepted"))

    @cached_property
    def confusion(self) -> Floats:
        """[guessed, true] over the items that no person has labelled, in the model's classes."""
        advice, snapshot = self._advice, self._advice.model.snapshot
        rows = self._guessed
        number = {own: place for place, own in enumerate(advice.model.classes)}
        checked = np.zeros((len(number), len(number)))
        for draw in self._general[1] if self._general else ():
            if draw.guess in number and draw.answer in number:
                checked[number[draw.guess], number[draw.answer]] += 1
        chances = advice.calibration.ranked(snapshot.probabilities[rows])
        counts = expected_confusion(snapshot.guesses[rows], chances, len(number), checked)
        # Until the next model, one that was merged or deleted has no place here.
        stands = np.array([advice.known.id_of(own) == own for own in number], dtype=bool)
        return counts * np.outer(stands, stands)

    def members(self, guessed: str, true: str) -> Ints:
        """The rows that a cell of `confusion` most likely stands for, as many as it says."""
        advice, rows = self._advice, self._guessed
        cell = advice.number(guessed), advice.number(true)
        if max(cell) >= len(self.confusion):
            return rows[:0]
        rows = rows[advice.model.snapshot.guesses[rows, 0] == cell[0]]
        likeliest = np.argsort(-advice.chance_of(true)[rows], kind="stable")
        return rows[likeliest[: round(self.confusion[cell])]]

    def look_alikes(self) -> list[tuple[list[str], Floats]]:
        """The blocks of the confusion matrix in which the confusion lies."""
        return [
            (list(map(self._advice.name, group)), self.confusion[np.ix_(group, group)])
            for group in look_alike_groups(self.confusion)
        ]

    def figures(self) -> list[ClassFigures]:
        """Least sure first."""
        advice = self._advice
        rows = np.flatnonzero(advice.best[0] != UNLABELLED)
        labels, confidences = advice.best[0][rows], advice.confidences[rows]
        size = len(advice.classes) + 1
        tenths = 10 * labels + np.minimum(10 * confidences, 9).astype(int)
        spreads = np.bincount(tenths, minlength=10 * size).reshape(size, 10)
        sums = np.bincount(labels, confidences, size)
        found, (labelled, accepted) = [], self._counts
        for own in advice.known:
            number = advice.number(own.id)
            predicted, bounds = int(spreads[number].sum()), self._total_range(own.id)
            is_known = number < len(self.confusion)
            total = labelled[own.id] + (
                self.confusion[:, number].sum() if is_known else predicted + accepted[own.id]
            )
            figures = ClassFigures(
                id=own.id,
                name=own.name,
                is_critical=own.is_critical,
                can_be_cleared=bool(
                    own.is_nothing
                    and predicted
                    and not own.is_critical
                    and proposal(advice, USUAL_MAX_ERROR, own.id)
                ),
                labelled=labelled[own.id],
                accepted=accepted[own.id],
                predicted=predicted,
                confidence=float(sums[number] / predicted) if predicted else None,
                spread=spreads[number].tolist(),
                precision=self._precision(own.id),
                recall=self._recall(own.id),
                confused_with=self._rivals(number) if is_known else [],
                total=float(np.clip(total, *bounds) if bounds else total),
                total_range=bounds,
            )
            found.append(figures)
        return sorted(found, key=lambda f: (f.confidence is None, f.confidence, f.name))

    def _rivals(self, number: int) -> list[tuple[str, float]]:
        row = self.confusion[number]
        most = [other for other in np.argsort(-row)[:3] if other != number and row[other] >= 1]
        return [(self._advice.name(other), float(row[other])) for other in most[:2]]

    def _precision(self, own: int) -> Share | None:
        for check, answered in self._samples:
            verdicts = [draw.is_right for draw in answered if draw.guess == own]
            if verdicts and len(verdicts) >= min(
                FEWEST_CHECKS, size := self._then(check.terms.guessed, own)
            ):
                return Share(*interval(verdicts, size), len(verdicts))
        return None

    def _recall(self, own: int) -> Share | None:
        answered = self._general[1] if self._general else []
        members = [d for d in answered if d.answer == own and d.is_right is not None]
        if len(members) < FEWEST_CHECKS:
            return None
        # An undecided item may be a member that was missed.
        doubtful = sum(draw.is_right is None and draw.guess != own for draw in answered)
        found = sum(bool(draw.is_right) for draw in members)
        low = clopper_pearson(found, len(members) + doubtful)[0]
        high = clopper_pearson(found, len(members))[1]
        return Share(found / len(members), low, high, len(members))

    def _total_range(self, own: int) -> tuple[int, int] | None:
        """At 95%, from the sample alone: the members among its guesses, plus those elsewhere."""
        if self._general is None:
            return None
        check, answered = self._general
        if check.terms.accepted or check.terms.pool != len(self._advice.model.rows):
            return None
        guessed = self._then(check.terms.guessed, own)
        low = high = self._then(check.terms.labelled, own)
        for is_own, size in ((True, guessed), (False, check.population - guessed)):
            part = [draw for draw in answered if (draw.guess == own) == is_own]
            undecided = sum(draw.is_right is None for draw in part)
            seen = sum(draw.answer == own and draw.is_right is not None for draw in part)
            low += fewest_in_set(seen, len(part), size, TAIL / 2)
            high += most_in_set(seen + undecided, len(part), size, TAIL / 2)
        known = self._counts.trusted[own]
        return max(low, known), max(min(high, known + self._unknown), low, known)

    @cached_property
    def _unknown(self) -> int:
        return int((~self._advice.settled).sum()) + self._counts.accepted.total()

    def _then(self, counts: list[tuple[int, int]], own: int) -> int:
        """A count from the time of a check, with the classes merged into this one since."""
        return sum(count for old, count in counts if self._advice.known.id_of(old) == own)
