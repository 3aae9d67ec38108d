"""Accepting guesses in bulk, once a random sample of them has passed a test."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fieldmark.app.model import history
from fieldmark.app.model.advice import Advice
from fieldmark.app.quality import accuracy as findings
from fieldmark.app.quality import checks as auditing
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.statistics.acceptance import Trial, propose, risk_of_attempt
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.labels.checks import Audit
from fieldmark.store.labels.state import LabelState
from fieldmark.store.records import Change

if TYPE_CHECKING:
    from fieldmark.app.project import Project

MAY_BE_CRITICAL = 0.02
MAX_ERRORS = (0.001, 0.5)


class Proposal(NamedTuple):
    rows: Ints
    trial: Trial
    left: int
    """Unlabelled images that the set leaves out."""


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


def proposal(store: Store, advice: Advice, max_error: float, label: str | None) -> Proposal | None:
    if not MAX_ERRORS[0] <= max_error <= MAX_ERRORS[1]:
        raise InputError(f"The error rate must be from 0.1% to 50%, not {100 * max_error:g}%.")
    state, (labels, confidences) = advice.state, advice.best
    open_rows = auditing.guessed_rows(advice, label)
    if label and state.classes[label].is_critical:
        raise InputError(f"{label} is a critical class, so its images are labelled by a person.")
    doubted = advice.mask(p for p, d in state.decisions.items() if d.status == "unsure")
    kept_out = doubted | advice.mask(state.rejected) | (labels == UNLABELLED)
    for name in _critical(state):
        kept_out |= advice.guessed_as(name) | (advice.chance_of(name) >= MAY_BE_CRITICAL)
    rows = open_rows[~kept_out[open_rows]]
    rows = rows[np.argsort(-confidences[rows], kind="stable")]
    attempts = sum(
        audit.is_acceptance and audit.label == label and bool(findings.checks(state, audit))
        for audit in state.audits.values()
    )
    changed = history.lately_changed(store.cache, advice.model)[rows]
    trial = propose(advice.confidences[rows], changed, max_error, risk_of_attempt(attempts))
    return Proposal(rows[: trial.size], trial, len(open_rows) - trial.size) if trial else None


def start(
    store: Store, advice: Advice, max_error: float, label: str | None, annotator: str
) -> bool:
    """Freeze the proposed set and draw its sample. False if no set is worth testing."""
    if (proposed := proposal(store, advice, max_error, label)) is None:
        return False
    (rows, trial, _), key = proposed, uuid.uuid4().hex
    frozen = [[advice.model.paths[r] for r in rows.tolist()], advice.classes]
    frozen += [
        advice.best[0][rows].tolist(),
        advice.confidences[rows].astype(float).round(4).tolist(),
    ]
    store.cache.set_blob("to accept", json.dumps(frozen).encode(), key)
    terms = trial._asdict() | {"key": key, "label": label, "critical": _critical(advice.state)}
    del terms["size"]
    auditing.open_sample(store, advice, rows, trial.most_checks, annotator, **terms)
    return True


def settle(store: Store, annotator: str) -> None:
    """Close the open audit if its answers are enough, accepting its set if that has passed."""
    state = store.labels.state()
    if (audit := state.open_audit) is None:
        return
    count = auditing.next_place(store, audit)
    if not audit.is_acceptance:
        if count == len(audit.sample):
            auditing.close(store, audit, annotator, checks=count)
        return
    terms, answered = audit.terms, findings.checks(state, audit)[:count]
    assert terms.max_error
    trial = Trial(
        audit.population, terms.max_error, terms.expected_error, terms.risk, terms.expected_checks
    )
    checks, errors = len(answered), sum(not check.is_right for check in answered)
    # The first test is the cheap one. The second allows for images labelled in other ways.
    if trial.passes(checks, errors, trial.size - checks) and (
        (changes := _acceptable(store, state, audit)) and trial.passes(checks, errors, len(changes))
    ):
        hidden = {}
        for name in terms.critical:
            seen = sum(check.truth in (audit.names[name], None) for check in answered)
            hidden[name] = min(trial.most_hidden(checks, seen), len(changes))
        store.labels.record(changes, annotator=annotator, key=f"accept-{terms.key}")
        outcome = {"accepted": len(changes), "hidden": hidden}
        auditing.close(store, audit, annotator, checks=checks, errors=errors, **outcome)
    elif trial.fails(checks, errors) or count == len(audit.sample):
        auditing.close(store, audit, annotator, checks=checks, errors=errors)


def ask_until_settled(
    project: "Project", max_error: float, label: str | None, ask: Callable[[str], str | None]
) -> Acceptance:
    """Run an attempt, or go on with an interrupted one. An answer of None skips the image."""
    store, editor, audit = project.store, project.editor(), project.state().open_audit
    if not (audit and (audit.terms.max_error, audit.label) == (max_error, label)):
        advice = project.current_advice()
        is_done = advice.settled.all()
        if is_done or not start(store, advice, max_error, label, editor.annotator):
            return Acceptance(False, max_error)
    settle(store, editor.annotator)
    while audit := project.state().open_audit:
        path = list(audit.sample)[auditing.next_place(store, audit)]
        if (answer := ask(path)) is None:
            editor.set_aside([path], "skipped")
        else:
            editor.label({path: answer})
    return result(next(reversed(project.state().audits.values())))


def result(audit: Audit) -> Acceptance:
    outcome = dict(audit.outcome or {})
    hidden = {audit.names[c] or c: most for c, most in outcome.pop("hidden", {}).items()}
    return Acceptance("accepted" in outcome, audit.terms.max_error or 0, hidden=hidden, **outcome)


def _critical(state: LabelState) -> list[str]:
    return [name for name, info in state.classes.items() if info.is_critical]


def _acceptable(store: Store, state: LabelState, audit: Audit) -> list[Change]:
    """The frozen guesses that nobody has spoken on since. Empty if the cache lost them."""
    if (frozen := store.cache.blob("to accept", audit.terms.key)) is None:
        return []
    paths, classes, labels, confidences = json.loads(frozen)
    files = store.cache.files_at(paths)
    spoken_on = state.rejected.keys() | {
        path
        for path, d in state.decisions.items()
        if d.status != "skipped" or d.action > audit.action
    }
    # A class may have been renamed, deleted or made critical meanwhile.
    names = [None if name in _critical(state) else name for name in map(audit.names.get, classes)]
    return [
        Change("accepted", store.folder.hashed(files[path]), name, str(confidence))
        for path, label, confidence in zip(paths, labels, confidences, strict=True)
        if path in files and path not in spoken_on and (name := names[label])
    ]
