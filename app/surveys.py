"""The map and the duplicates: slow looks at the whole pool, kept until its images change."""

import json
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from fieldmark.app import embeddings
from fieldmark.app.model import Model
from fieldmark.app.recipe import Recipe
from fieldmark.engine.duplicates import near_duplicates
from fieldmark.engine.layout import flat_map
from fieldmark.store.groups import joined
from fieldmark.store.location import Store

MOST_DOTS = 30_000
Name = Literal["map", "duplicates"]


def survey(store: Store, name: Name, *, wait: bool) -> Any:
    """Without `wait`, a missing result is None, and the worker is asked for it."""
    stamp = f"{Recipe.of(store.labels).key}/{store.cache.pool_revision()}"
    if data := store.cache.blob(name, stamp):
        return json.loads(data)
    if not wait:
        store.cache.set_note(f"{name} wanted", True)
        return None
    result = SURVEYS[name](store)
    store.cache.set_blob(name, json.dumps(result).encode(), stamp)
    return result


def make_wanted_surveys(store: Store) -> None:
    for name in SURVEYS:
        if store.cache.note(f"{name} wanted"):
            survey(store, name, wait=True)
            store.cache.set_note(f"{name} wanted", False)


def _map(store: Store) -> dict[str, list[float]]:
    """Where each of a random sample of the paths lies."""
    if (model := Model.live(store)) is None:
        return {}
    rows = np.random.default_rng(0).permutation(len(model.paths))[:MOST_DOTS]
    places = flat_map(model.snapshot.points[rows]).astype(float).round(4).tolist()
    return {model.paths[row]: place for row, place in zip(rows, places, strict=True)}


def _duplicates(store: Store) -> list[list[str]]:
    """Groups of paths whose pictures are the same or nearly so."""
    recipe = Recipe.of(store.labels)
    files, pairs = store.cache.embedded(recipe.key), []
    if files.paths:
        found = near_duplicates(embeddings.vectors(store.cache, recipe, files.embedding_ids))
        pairs = [[files.paths[one], files.paths[other]] for one, other in found.tolist()]
    return joined([*pairs, *store.cache.identical_files()])


SURVEYS: dict[Name, Callable[[Store], Any]] = {"duplicates": _duplicates, "map": _map}
