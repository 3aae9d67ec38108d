"""Models from only some of the labels, to teach a backbone and to judge it. None is published."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.published import number_labels
from fieldmark.app.model.sources import Sources
from fieldmark.engine.arrays import Floats
from fieldmark.engine.learning.core import core_first
from fieldmark.engine.learning.settings import Settings
from fieldmark.engine.learning.training import retrain
from fieldmark.store.cache.cache import Cache
from fieldmark.store.directory import Store


class CoreModel(NamedTuple):
    paths: list[str]
    classes: list[str]
    soft_labels: Floats


def core_paths(store: Store) -> list[str]:
    """Every embedded image of a small pool. Of a large one, the labelled and a random sample."""
    paths = store.cache.embedded(Recipe.of(store).key).items
    if not paths:
        return []
    rows = {path: row for row, path in enumerate(paths)}
    labels, _ = number_labels(store.state.teaching(), rows)
    order, size = core_first(labels, np.full(len(paths), np.inf))
    return [paths[row] for row in order[:size]]


def learn_core(
    cache: Cache, recipe: Recipe, paths: Sequence[str], teaching: Mapping[str, str]
) -> CoreModel:
    """What a retraining would learn from these images and labels, under any recipe."""
    known = cache.embedding_ids(recipe.key)
    ids = {path: known[path] for path in paths if path in known}
    labels, classes = number_labels(teaching, {path: row for row, path in enumerate(ids)})
    sources = Sources(cache, recipe, list(ids), list(ids.values()))
    pool = sources.pool(np.arange(len(ids)), sources.favours_subjects(labels), Settings())
    return CoreModel(list(ids), classes, retrain(pool, labels).soft_labels)
