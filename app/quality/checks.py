"""Freezing the guesses, and drawing the random sample that the expert answers blind."""

import uuid
from collections import Counter
from typing import Any

import numpy as np

from fieldmark.app.model import history
from fieldmark.app.model.advice import Advice
from fieldmark.app.quality import accuracy as findings
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.labels.checks import Audit, Draw, Terms, closing, opening

MOST_CHECKS = 10_000
lots = np.random.default_rng()


def start_audit(
    store: Store, advice: Advice, count: int, label: str | None, annotator: str
) -> None:
    if not 1 <= count <= MOST_CHECKS:
        raise InputError(f"Check from 1 to {MOST_CHECKS:,} images, not {count}.")
    rows = guessed_rows(advice, label)
    open_sample(store, advice, rows, count, annotator, key=uuid.uuid4().hex, label=label)


def guessed_rows(advice: Advice, label: str | None) -> Ints:
    """The unlabelled images, or those guessed to be one class."""
    if not advice.state.teaching_labels:
        raise InputError("There are no guesses to check yet. Label some images first.")
    if label is not None and label not in advice.state.classes:
        raise InputError(f"There is no class called {label!r}.")
    # An image with no guess at all stays in, and counts as wrong.
    rows = np.flatnonzero(~advice.settled if label is None else advice.guessed_as(label))
    if not len(rows):
        raise InputError(f"No unlabelled image is guessed to be {label or 'anything'}.")
    return rows


def open_sample(
    store: Store, advice: Advice, rows: Ints, count: int, annotator: str, **more_terms: Any
) -> None:
    stop(store, annotator)
    state, model, (labels, confidences) = advice.state, advice.model, advice.best
    drawn = lots.choice(rows, min(count, len(rows)), replace=False)
    is_curve = not more_terms.get("label") and not more_terms.get("max_error")
    earlier = history.earlier_guesses(store.cache, model, drawn, state.classes) if is_curve else {}
    names = dict(enumerate(advice.classes)) | {UNLABELLED: findings.NO_CLASS}
    terms = Terms(
        model=model.info.version,
        labelled=dict(state.counts),
        guessed={names[label]: n for label, n in Counter(labels[rows].tolist()).items()},
        pool=len(model.paths),
        backbone=model.info.recipe,
        accepted=state.accepted_count,
        earlier_models=tuple(earlier),
        **more_terms,
    )
    files, sample = store.cache.files_at(model.paths[row] for row in drawn), []
    for place, row in enumerate(drawn.tolist()):
        before = tuple(guesses[place] for guesses in earlier.values())
        if file := files.get(model.paths[row]):
            draw = Draw(names[int(labels[row])], float(confidences[row]), before)
            sample.append((store.folder.hashed(file), draw))
    store.labels.record(opening(terms, sample), annotator=annotator, kind="audit")


def stop(store: Store, annotator: str) -> None:
    """End the open audit, if any. Its answers so far stand, and accept nothing."""
    state = store.labels.state()
    if audit := state.open_audit:
        close(store, audit, annotator, checks=len(findings.checks(state, audit)))


def close(store: Store, audit: Audit, annotator: str, **outcome: Any) -> None:
    key = f"close-{audit.terms.key}"
    store.labels.record(closing(audit, **outcome), annotator=annotator, key=key, kind="audit")


def next_place(store: Store, audit: Audit) -> int:
    """How far the sample is answered without a gap. An image whose file is gone is no gap."""
    awaited = store.labels.state().awaited.items()
    return next((place for path, place in awaited if store.cache.file(path)), len(audit.sample))
