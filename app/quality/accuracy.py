"""What the answers to random samples show: accuracy, and how far confidence can be believed."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

import numpy as np

from fieldmark.engine.statistics.calibration import Calibration, calibrate, worth_now
from fieldmark.engine.statistics.intervals import share_of_set
from fieldmark.store.labels.checks import Audit, Draw
from fieldmark.store.labels.state import LabelState

ENOUGH_TO_CALIBRATE = 150
NO_CLASS = ""


class Check(NamedTuple):
    path: str
    guess: str | None
    truth: str | None
    """None where the expert did not decide, and NO_CLASS for an image that is not usable."""
    draw: Draw

    @property
    def is_right(self) -> bool:
        return self.truth is not None and self.truth == self.guess


@dataclass(frozen=True)
class Accuracy:
    """The share of guesses that were right, of the images that had no label at the time."""

    estimate: float
    low: float
    high: float
    checked: int
    undecided: int
    """Skipped or unsure. They count as wrong, except towards `high`."""
    drawn: int
    population: int
    model: int
    at: str
    labels_since: int
    """Labels given since, apart from the checks themselves."""
    is_stale: bool


def checks(state: LabelState, audit: Audit) -> list[Check]:
    """The start of the sample, up to its last answer. Passing over an image cannot help."""
    answers = list(map(audit.answers.get, audit.sample))
    if audit.outcome:
        count = audit.outcome["checks"]
    else:
        count = max((place + 1 for place, said in enumerate(answers) if said), default=0)
    found = []
    for (path, draw), said in zip(audit.sample.items(), answers[:count], strict=False):
        guess, truth = audit.names.get(draw.guess), said.label if said else None
        if said and said.status == "unusable":
            truth = NO_CLASS
        elif guess in state.classes and truth == state.classes[guess].parent:
            truth = None
        found.append(Check(path, guess, truth, draw))
    return found


def latest(state: LabelState, wanted: Callable[[Audit], bool]) -> tuple[Audit, list[Check]] | None:
    for audit in filter(wanted, reversed(state.audits.values())):
        if answered := checks(state, audit):
            return audit, answered
    return None


def is_of_whole_pool(audit: Audit) -> bool:
    return not audit.is_acceptance and audit.terms.label is None


def interval(answered: list[Check], population: int) -> tuple[float, float, float]:
    """The share right, and its 95% interval."""
    right = sum(check.is_right for check in answered)
    undecided = sum(check.truth is None for check in answered)
    return right / len(answered), *share_of_set(right, undecided, len(answered), population)


def accuracy(state: LabelState, *, images: int, backbone: str) -> Accuracy | None:
    if (found := latest(state, is_of_whole_pool)) is None:
        return None
    audit, answered = found
    terms, teaching = audit.terms, state.teaching_labels
    since = sum(
        state.decisions[p].action > audit.action and p not in audit.sample for p in teaching
    )
    # An undo or a deleted class leaves fewer labels, and accepting leaves harder images.
    then = sum(terms.labelled.values()) + terms.accepted
    now = len(state.labels) - len(audit.answers.keys() & state.labels.keys())
    return Accuracy(
        *interval(answered, audit.population),
        checked=len(answered),
        undecided=sum(check.truth is None for check in answered),
        drawn=len(audit.sample),
        population=audit.population,
        model=terms.model,
        at=audit.at,
        labels_since=since,
        is_stale=bool(since) or (now, images, backbone) != (then, terms.pool, terms.backbone),
    )


def calibrating_checks(state: LabelState, backbone: str) -> list[tuple[Check, float]]:
    """The newest checks, back until enough were drawn from the whole pool, and what each counts."""
    found: list[tuple[Check, float]] = []
    general, now = 0, state.counts.total()
    for audit in reversed(state.audits.values()):
        # One class's errors would be taken for every class's.
        if audit.terms.backbone == backbone and audit.terms.label is None:
            answered = checks(state, audit)
            then = sum(audit.terms.labelled.values()) + len(answered)
            found += zip(answered, repeat(worth_now(then, now)))
            general += len(answered) * is_of_whole_pool(audit)
        if general >= ENOUGH_TO_CALIBRATE:
            break
    return found


def calibration(state: LabelState, backbone: str) -> Calibration:
    if not (used := calibrating_checks(state, backbone)):
        return Calibration()
    rows = np.array([(check.draw.confidence, check.is_right, worth) for check, worth in used])
    return calibrate(rows[:, 0], rows[:, 1] > 0, rows[:, 2])
