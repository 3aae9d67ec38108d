"""The fine-tuned backbone against the live one, on labels that neither has learnt from."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fieldmark.app.embedding.indexing import MOST_VIEWS, embed_files, embed_views
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.subjects import embed_subjects
from fieldmark.app.tuning.cores import CoreModel, learn_core
from fieldmark.app.tuning.shares import share_labels
from fieldmark.store.directory import Store

# Each model is scored as sure or unsure as suits it best, since checks will adjust that anyway.
SHARPNESSES = (0.35, 0.5, 0.7, 1, 1.4, 2)


class Trial(NamedTuple):
    held_out: int
    right_before: int
    right_after: int
    error_before: float
    """The Brier score, which sees near misses too, and so is less a matter of luck."""
    error_after: float

    @property
    def is_won(self) -> bool:
        return self.right_after > self.right_before and self.error_after < self.error_before


def passes_for(paths: Sequence[str]) -> int:
    return len(paths) + min(len(paths), MOST_VIEWS)


def embed_candidate(store: Store, candidate: Recipe, paths: Sequence[str]) -> Iterator[float]:
    """Yields the share that is done."""
    files, done = store.cache.files_at(paths), 0
    # In the order of their hashes, which is as good as random.
    for batch in embed_files(store, candidate, sorted(files.values(), key=lambda f: f.hash or "")):
        done += len(batch.files)
        yield done / passes_for(paths)
    for _ in embed_subjects(store, candidate, among=files):
        yield done / passes_for(paths)
    for count in embed_views(store, candidate):
        done += count
        yield done / passes_for(paths)


def hold_trial(store: Store, candidate: Recipe, paths: Sequence[str]) -> Trial:
    """Both get the same images and today's labels, but for those held out."""
    shares, cache = share_labels(store), store.cache
    after = learn_core(cache, candidate, paths, shares.teaching)
    before = learn_core(cache, Recipe.of(store), after.paths, shares.teaching)
    truth = {path: shares.held_out[path] for path in before.paths if path in shares.held_out}
    (right_before, error_before), (right_after, error_after) = (
        _score(model, truth) for model in (before, after)
    )
    return Trial(len(truth), right_before, right_after, error_before, error_after)


def _score(model: CoreModel, truth: Mapping[str, str]) -> tuple[int, float]:
    rows = {path: row for row, path in enumerate(model.paths)}
    chances = model.soft_labels[[rows[path] for path in truth]]
    is_true = np.array([*truth.values()], object)[:, None] == np.array(model.classes, object)
    right = is_true[np.arange(len(truth)), chances.argmax(axis=1)]
    adjusted = (softmax(power * np.log(chances + 1e-12), axis=1) for power in SHARPNESSES)
    error = min(np.square(soft - is_true).sum() for soft in adjusted) / max(len(truth), 1)
    return int(right.sum()), float(error)
