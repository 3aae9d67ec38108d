"""Accepting guesses in bulk, once a random sample of them has passed a test."""

from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from fieldmark.app.model import history
from fieldmark.app.model.advice import Advice
from fieldmark.app.model.live import Live
from fieldmark.app.quality import checks
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.statistics.acceptance import Trial, propose, risk_of_attempt
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.labels.checks import Check
from fieldmark.store.records import Change

MAY_BE_CRITICAL = 0.02
MAX_ERRORS = (0.001, 0.5)


class Proposal(NamedTuple):
    rows: Ints
    trial: Trial
    left: int
    """Unlabelled items that the set leaves out."""


@dataclass(frozen=True)
class Acceptance:
    """How an attempt ended. With no set worth testing, it has no checks."""

    passed: bool
    max_error: float
    accepted: int = 0
    checks: int = 0
    errors: int = 0
    hidden: dict[str, int] = field(default_factory=dict)
    """For each critical class, how many of it the accepted set holds at most."""

    @property
    def most_wrong(self) -> int:
        """For empty frames, how many hide something at most."""
        return int(self.max_error * self.accepted)


def proposal(advice: Advice, max_error: float, label: str | int | None) -> Proposal | None:
    if not MAX_ERRORS[0] <= max_error <= MAX_ERRORS[1]:
        raise InputError(f"The error rate must be from 0.1% to 50%, not {100 * max_error:g}%.")
    store, known, (labels, confidences) = advice.store, advice.known, advice.best
    open_rows = checks.guessed_rows(advice, label)
    if label and (own := known[label]).is_critical:
        raise InputError(f"{own.name} is a critical class, so its images are labelled by a person.")
    kept_out = advice.standings.are("unsure") | (labels == UNLABELLED)
    kept_out[list(advice.standings.rejected)] = True
    for critical in (own.id for own in known if own.is_critical):
        kept_out |= advice.guessed_as(critical) | (advice.chance_of(critical) >= MAY_BE_CRITICAL)
    rows = open_rows[~kept_out[open_rows]]
    rows = rows[np.argsort(-confidences[rows], kind="stable")]
    attempts = sum(
        bool(store.checks.counted(check))
        for check in store.checks.newest_first()
        if check.is_acceptance and known.get(check.terms.label) == known.get(label)
    )
    changed = history.lately_changed(advice)[rows]
    trial = propose(advice.confidences[rows], changed, max_error, risk_of_attempt(attempts))
    return Proposal(rows[: trial.size], trial, len(open_rows) - trial.size) if trial else None


def start(
    advice: Advice, max_error: float, label: str | int | None, annotator: str, *, replace: bool
) -> bool:
    """Freeze the proposed set and draw its sample. False if no set is worth testing."""
    if (proposed := proposal(advice, max_error, label)) is None:
        return False
    rows, trial, _ = proposed
    terms = trial._asdict() | {"critical": [own.id for own in advice.known if own.is_critical]}
    del terms["size"]
    checks.open_sample(advice, rows, trial.most_checks, label, annotator, replace=replace, **terms)
    return True


def resume(live: Live, max_error: float, label: str | None, annotator: str) -> Check | None:
    """The attempt on these terms that was interrupted, or a new one. None if none is worth it."""
    store = live.store
    if not store.cache.is_scanned():
        store.scan()
    check, own = store.checks.current(), None if label is None else store.state.classes()[label].id
    if check and (check.terms.max_error, check.terms.label) == (max_error, own):
        return check
    advice = live.current()
    is_open = not advice.settled.all() and start(advice, max_error, own, annotator, replace=True)
    return store.checks.current() if is_open else None


def settle(store: Store, annotator: str) -> None:
    """Close the open check if its answers are enough, accepting its set if that has passed."""
    with store.log.transaction():
        if (check := store.checks.current()) and store.cache.is_scanned():
            _settle(store, check, annotator)


def _settle(store: Store, check: Check, annotator: str) -> None:
    terms, sample, gap = check.terms, store.checks.draws(check), checks.next_item(store)
    if terms.max_error is None:
        return None if gap else store.checks.close(check, annotator, checks=len(sample))
    trial = Trial(
        check.population, terms.max_error, terms.expected_error, terms.risk, terms.expected_checks
    )
    answered = list(takewhile(lambda draw: not gap or draw.item != gap, sample))
    count, errors = len(answered), sum(not draw.is_right for draw in answered)
    # The first test is the cheap one. The second allows for items labelled in other ways.
    if trial.passes(count, errors, trial.size - count) and (
        (changes := _acceptable(store, check)) and trial.passes(count, errors, len(changes))
    ):
        hidden, classes = [], store.state.classes()
        for critical in terms.critical:
            seen = sum(d.is_right is None or d.answer == classes.id_of(critical) for d in answered)
            hidden.append((critical, min(trial.most_hidden(count, seen), len(changes))))
        store.log.record(changes, annotator=annotator)
        outcome = {"accepted": len(changes), "hidden": hidden}
        store.checks.close(check, annotator, checks=count, errors=errors, **outcome)
    elif trial.fails(count, errors) or not gap:
        store.checks.close(check, annotator, checks=count, errors=errors)
    return None


def result(store: Store, check: Check) -> Acceptance:
    outcome, classes = dict(check.outcome or {}), store.state.classes()
    hidden = {own.name: most for c, most in outcome.pop("hidden", ()) if (own := classes.get(c))}
    return Acceptance("accepted" in outcome, check.terms.max_error or 0, hidden=hidden, **outcome)


def _acceptable(store: Store, check: Check) -> list[Change]:
    """The frozen guesses that nobody has spoken on since."""
    frozen, classes = store.checks.candidates(check), store.state.classes()
    files = store.cache.files_at(item for item, _, _ in frozen)
    return [
        Change("accepted", files[item], own.id, str(round(confidence, 4)))
        for item, guess, confidence in frozen
        # A class may have been deleted or made critical meanwhile.
        if item in files and (own := classes.get(guess)) and not own.is_critical
    ]
