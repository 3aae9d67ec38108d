"""Freezing the guesses, and drawing the random sample that the expert answers blind."""

from collections import Counter
from typing import Any

import numpy as np

from fieldmark.app.model import history
from fieldmark.app.model.advice import Advice
from fieldmark.engine.arrays import Floats, Ints
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.labels.checks import Guess, Terms

MOST_CHECKS = 10_000
lots = np.random.default_rng()


def start(
    advice: Advice, count: int, label: str | int | None, annotator: str, *, replace: bool
) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= MOST_CHECKS:
        raise InputError(f"Check from 1 to {MOST_CHECKS:,} images, not {count}.")
    open_sample(advice, guessed_rows(advice, label), count, label, annotator, replace=replace)


def guessed_rows(advice: Advice, label: str | int | None) -> Ints:
    """The unlabelled items, or those guessed to be one class."""
    if not advice.has_examples:
        raise InputError("There are no guesses to check yet. Label some images first.")
    known = None if label is None else advice.known[label]
    # An item with no guess at all stays in, and counts as wrong.
    rows = np.flatnonzero(advice.guessed_as(known.id) if known else ~advice.settled)
    if not len(rows):
        raise InputError(
            f"No unlabelled image is guessed to be {known.name if known else 'anything'}."
        )
    return rows


def open_sample(
    advice: Advice,
    rows: Ints,
    count: int,
    label: str | int | None,
    annotator: str,
    *,
    replace: bool,
    **acceptance: Any,
) -> None:
    """A check that is open already is stopped with `replace`, and else goes on instead."""
    store, model, counts = advice.store, advice.model, advice.store.state.counts()
    drawn = lots.choice(rows, min(count, len(rows)), replace=False)
    earlier = {} if label or acceptance else history.earlier_guesses(advice, drawn)
    terms = Terms(
        model=model.info.version,
        labelled=list(counts.trusted.items()),
        guessed=list(Counter(advice.guessed_ids[rows].tolist()).items()),
        pool=len(model.rows),
        backbone=model.info.recipe,
        accepted=counts.accepted.total(),
        label=advice.known.id_of(label),
        earlier_models=list(earlier),
        **acceptance,
    )
    sample = _guesses(advice, drawn, advice.best[1], list(earlier.values()))
    candidates = _guesses(advice, rows, advice.confidences, []) if acceptance else []
    with store.log.transaction():
        if replace:
            stop(store, annotator)
        if not store.checks.current():
            store.checks.open(terms, sample, candidates, annotator)


def _guesses(advice: Advice, rows: Ints, sure: Floats, earlier: list[list[int]]) -> list[Guess]:
    store, items = advice.store, advice.items_at(rows)
    files = store.cache.files_at(items)
    said = zip(items, advice.guessed_ids[rows].tolist(), sure[rows].tolist(), *earlier, strict=True)
    return [
        Guess(store.folder.identified(files[item]), guess, confidence, before)
        for item, guess, confidence, *before in said
        if item in files
    ]


def stop(store: Store, annotator: str) -> None:
    """End the open check, if any. Its answers so far stand, and accept nothing."""
    with store.log.transaction():
        if check := store.checks.current():
            store.checks.close(check, annotator)


def next_item(store: Store) -> str | None:
    """The first that the open check waits for. One whose file is gone is not waited for."""
    return next((item for item in store.checks.awaited() if store.cache.file(item)), None)
