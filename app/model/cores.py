"""The images that a model learns from, and models of them that are not published."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fieldmark.app.embedding import vectors as embeddings
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.published import number_labels
from fieldmark.engine.arrays import Ints
from fieldmark.engine.backbone.descriptors import Views
from fieldmark.engine.learning.core import core_first
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.settings import Settings
from fieldmark.engine.learning.training import Learnt, learn
from fieldmark.store.cache.cache import Cache
from fieldmark.store.directory import Store


class CoreModel(NamedTuple):
    recipe: Recipe
    paths: list[str]
    labels: Ints
    classes: list[str]
    pool: Pool
    learnt: Learnt


def load_pool(cache: Cache, recipe: Recipe, ids: Mapping[str, int], settings: Settings) -> Pool:
    """`ids` has each path's embedding, in the order of the pool's rows."""
    view_ids, views = cache.embedding_ids(recipe.views_key), None
    if viewed := {row: view_ids[path] for row, path in enumerate(ids) if path in view_ids}:
        second = embeddings.descriptors(cache, recipe, list(viewed.values()))
        views = Views(np.array(list(viewed)), second)
    return Pool(embeddings.descriptors(cache, recipe, list(ids.values())), views, settings)


def core_paths(store: Store) -> list[str]:
    """Every embedded image of a small pool. Of a large one, the labelled and a random sample."""
    paths = store.cache.embedded(Recipe.of(store.labels).key).paths
    if not paths:
        return []
    rows = {path: row for row, path in enumerate(paths)}
    labels, _ = number_labels(store.labels.state().teaching_labels, rows)
    order, size = core_first(labels, np.full(len(paths), np.inf))
    return [paths[row] for row in order[:size]]


def learn_core(
    cache: Cache, recipe: Recipe, paths: Sequence[str], teaching: Mapping[str, str]
) -> CoreModel:
    """What a retraining would learn from these images and labels, under any recipe."""
    known = cache.embedding_ids(recipe.key)
    ids = {path: known[path] for path in paths if path in known}
    labels, classes = number_labels(teaching, {path: row for row, path in enumerate(ids)})
    pool = load_pool(cache, recipe, ids, Settings())
    return CoreModel(recipe, list(ids), labels, classes, pool, learn(pool, labels))
