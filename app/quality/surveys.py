"""The map and the duplicates: slow looks at the whole pool, kept until its images change."""

import json
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from fieldmark.app.embedding import vectors as embeddings
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.published import Model
from fieldmark.engine.learning.duplicates import near_duplicates
from fieldmark.engine.learning.layout import flat_map
from fieldmark.store.directory import Store
from fieldmark.store.groups import joined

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
    # Fine-tuning draws the images of a class together, until they pass for copies.
    lineage, pairs = Recipe.of(store.labels).lineage, []
    files = store.cache.embedded(lineage[0].key)
    paths, ids = files.paths, files.embedding_ids
    if len(lineage) > 1:
        paths, ids = _embedded_under(lineage[-1], store, paths)
    if paths:
        found = near_duplicates(embeddings.vectors(store.cache, lineage[-1], ids))
        pairs = [[paths[one], paths[other]] for one, other in found.tolist()]
    return joined([*pairs, *store.cache.identical_files()])


def _embedded_under(
    recipe: Recipe, store: Store, paths: Sequence[str]
) -> tuple[list[str], list[int]]:
    from fieldmark.app.embedding.indexing import embed_files

    known = store.cache.embedding_ids(recipe.key)
    if missing := store.cache.files_at({*paths} - known.keys()):
        deque(embed_files(store, recipe, list(missing.values())), maxlen=0)
        known = store.cache.embedding_ids(recipe.key)
    found = [path for path in paths if path in known]
    return found, [known[path] for path in found]


SURVEYS: dict[Name, Callable[[Store], Any]] = {"duplicates": _duplicates, "map": _map}
