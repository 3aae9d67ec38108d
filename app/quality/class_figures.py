"""Class by class: how sure the guesses are, how often they were right, and how many there are."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.quality import accuracy as findings
from fieldmark.app.quality.accuracy import Check
from fieldmark.engine.arrays import UNLABELLED, Floats
from fieldmark.engine.statistics.confusion import expected_confusion, look_alike_groups
from fieldmark.engine.statistics.intervals import TAIL, clopper_pearson, fewest_in_set, most_in_set
from fieldmark.store.labels.checks import Audit

FEWEST_CHECKS = 5
FEW_LABELS = 3
TRUSTWORTHY = 0.8
OFTEN = 0.1


class Share(NamedTuple):
    estimate: float
    low: float
    high: float
    checked: int


@dataclass(frozen=True)
class ClassFigures:
    name: str
    is_critical: bool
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
        """One of: label, compare, check, accept, or nothing."""
        if not self.predicted:
            return ""
        if self.precision and self.precision.low >= TRUSTWORTHY and not self.is_critical:
            return "accept"
        if self.confused_with and self.confused_with[0][1] >= OFTEN * self.predicted:
            return "compare"
        rate = self.precision.estimate if self.precision else self.confidence or 0
        is_weak = self.labelled < FEW_LABELS or rate < TRUSTWORTHY
        return "label" if is_weak or self.is_critical else "check"


class Classes:
    def __init__(self, advice: Advice) -> None:
        self._advice, self._state = advice, advice.state
        self._general = findings.latest(self._state, findings.is_of_whole_pool)
        decisions = self._state.decisions.values()
        self._accepted = Counter(d.label for d in decisions if d.status == "accepted")
        self._answers = {
            audit: findings.checks(self._state, audit)
            for audit in reversed(self._state.audits.values())
            if not audit.is_acceptance
        }

    @cached_property
    def confusion(self) -> Floats:
        """[guessed, true] over the images that no person has labelled, in the model's classes."""
        advice, snapshot = self._advice, self._advice.model.snapshot
        accepted = (p for p, d in self._state.decisions.items() if d.status == "accepted")
        rows = np.flatnonzero(~advice.settled | advice.mask(accepted))
        names = advice.model.classes
        number = {name: place for place, name in enumerate(names)}
        checked = np.zeros((len(names), len(names)))
        for _, guess, truth, _ in self._general[1] if self._general else ():
            if guess in number and truth in number:
                checked[number[guess], number[truth]] += 1
        chances = advice.calibration.ranked(snapshot.probabilities[rows])
        return expected_confusion(snapshot.guesses[rows], chances, len(names), checked)

    def look_alikes(self) -> list[tuple[list[str], Floats]]:
        """The blocks of the confusion matrix in which the confusion lies."""
        names = self._advice.model.classes
        return [
            ([names[label] for label in group], self.confusion[np.ix_(group, group)])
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
        numbers = {name: number for number, name in enumerate(advice.classes)}
        found = []
        for name, info in self._state.classes.items():
            number = numbers.get(name, size - 1)
            predicted, bounds = int(spreads[number].sum()), self._total_range(name)
            is_known = number < len(self.confusion)
            total = self._state.counts[name] + (
                self.confusion[:, number].sum() if is_known else predicted + self._accepted[name]
            )
            figures = ClassFigures(
                name=name,
                is_critical=info.is_critical,
                labelled=self._state.counts[name],
                accepted=self._accepted[name],
                predicted=predicted,
                confidence=float(sums[number] / predicted) if predicted else None,
                spread=spreads[number].tolist(),
                precision=self._precision(name),
                recall=self._recall(name),
                confused_with=self._rivals(number) if is_known else [],
                total=float(np.clip(total, *bounds) if bounds else total),
                total_range=bounds,
            )
            found.append(figures)
        return sorted(found, key=lambda f: (f.confidence is None, f.confidence, f.name))

    def _rivals(self, number: int) -> list[tuple[str, float]]:
        row = self.confusion[number]
        most = [other for other in np.argsort(-row)[:3] if other != number and row[other] >= 1]
        return [(self._advice.model.classes[other], float(row[other])) for other in most[:2]]

    def _precision(self, name: str) -> Share | None:
        for audit, answered in self._answers.items():
            own = [check for check in answered if check.guess == name]
            if own and len(own) >= min(FEWEST_CHECKS, _then(audit, audit.terms.guessed, name)):
                share = findings.interval(own, _then(audit, audit.terms.guessed, name))
                return Share(*share, len(own))
        return None

    def _recall(self, name: str) -> Share | None:
        answered = self._general[1] if self._general else []
        members = [check for check in answered if check.truth == name]
        if len(members) < FEWEST_CHECKS:
            return None
        # An undecided image may be a member that was missed.
        doubtful = sum(check.truth is None and check.guess != name for check in answered)
        found = sum(check.is_right for check in members)
        low, high = (
            clopper_pearson(found, len(members) + doubtful)[0],
            clopper_pearson(found, len(members))[1],
        )
        return Share(found / len(members), low, high, len(members))

    def _total_range(self, name: str) -> tuple[int, int] | None:
        """At 95%, from the sample alone: the members among its guesses, plus those elsewhere."""
        if self._general is None:
            return None
        audit, answered = self._general
        if audit.terms.accepted or audit.terms.pool != len(self._advice.model.paths):
            return None
        own = _then(audit, audit.terms.guessed, name)
        low = high = _then(audit, audit.terms.labelled, name)
        for is_own, size in ((True, own), (False, audit.population - own)):
            part: list[Check] = [c for c in answered if (c.guess == name) == is_own]
            seen, undecided = (sum(c.truth == truth for c in part) for truth in (name, None))
            low += fewest_in_set(seen, len(part), size, TAIL / 2)
            high += most_in_set(seen + undecided, len(part), size, TAIL / 2)
        known = self._state.counts[name]
        return max(low, known), max(min(high, known + self._unknown), low, known)

    @cached_property
    def _unknown(self) -> int:
        return int((~self._advice.settled).sum()) + self._state.accepted_count


def _then(audit: Audit, counts: dict[str, int], name: str) -> int:
    """A count from the time of the audit, for the class that is now called `name`."""
    return sum(count for old, count in counts.items() if audit.names.get(old) == name)
