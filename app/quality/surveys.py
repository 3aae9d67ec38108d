"""The map and the duplicates: slow looks at the whole pool, kept until its images change."""

import json
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from fieldmark.app import embedding
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import vectors
from fieldmark.app.model.freshness import is_all_embedded
from fieldmark.app.model.live import Live
from fieldmark.app.model.published import Model
from fieldmark.engine import learning
from fieldmark.engine.learning.duplicates import near_duplicates
from fieldmark.store.bursts import bursts_of, refresh_bursts
from fieldmark.store.cache.jobs import Kind
from fieldmark.store.directory import Store
from fieldmark.store.errors import FieldmarkError
from fieldmark.store.groups import joined
from fieldmark.store.records import ImageFile

MOST_DOTS = 30_000


def ready(store: Store, kind: Kind) -> Any:
    """The result. If there is none yet, a worker is asked for it."""
    if (found := _kept(store, kind)) is None and is_all_embedded(store):
        store.jobs.want(kind)
    return found


def awaited(live: Live, kind: Kind) -> Any:
    """The result, however long that takes."""
    refresh_bursts(store := live.store)
    while (found := _kept(store, kind)) is None:
        if live.has_worker:
            if not is_all_embedded(store):
                raise FieldmarkError("This needs every image to be ready. Try again then.")
            store.jobs.wait_for(kind)
        else:
            with store.jobs.running(kind):
                return make(store, kind)
    return found


def make(store: Store, kind: Kind) -> Any:
    stamp, result = _stamp(store), SURVEYS[kind](store)
    store.cache.set_blob(kind, json.dumps(result).encode(), stamp)
    return result


def _kept(store: Store, kind: Kind) -> Any:
    return json.loads(store.cache.blob(kind, _stamp(store)) or "null")


def _stamp(store: Store) -> str:
    return f"{Recipe.of(store).key}/{store.cache.pool_revision()}"


def _map(store: Store) -> dict[str, list[float]]:
    """Where each of a random sample of the items lies."""
    if (model := Model.live(store)) is None:
        return {}
    rows = np.random.default_rng(0).permutation(list(model.rows.values()))[:MOST_DOTS]
    places = learning.flat_map.flat_map(model.snapshot.points[rows]).astype(float).round(4)
    return {model.items[row]: place for row, place in zip(rows, places.tolist(), strict=True)}


def _duplicates(store: Store) -> list[list[str]]:
    """Groups of paths whose pictures are the same or nearly so."""
    # Fine-tuning draws the images of a class together, until they pass for copies.
    lineage, pairs = Recipe.of(store).lineage, []
    files = store.cache.embedded(lineage[0].key)
    paths, ids = files.items, files.embedding_ids
    if len(lineage) > 1:
        paths, ids = _embedded_under(lineage[-1], store, paths)
    if paths:
        found = near_duplicates(vectors(store.cache, lineage[-1], ids))
        pairs = [[paths[one], paths[other]] for one, other in found.tolist()]
    listed, bursts = (
        store.cache.files_at({item for pair in pairs for item in pair}),
        bursts_of(store),
    )
    pairs = [
        [one, other]
        for one, other in pairs
        if one in listed and other in listed and _may_be_copies(listed[one], listed[other], bursts)
    ]
    return joined([*pairs, *store.cache.identical_files()])


def _may_be_copies(one: ImageFile, other: ImageFile, bursts: Mapping[str, str]) -> bool:
    """A fixed camera's frames all look alike, and so do the animals in one frame."""
    if one.path not in bursts and other.path not in bursts:
        return one.path != other.path
    is_another_moment = one.taken and other.taken and one.taken != other.taken
    return bursts.get(one.path) != bursts.get(other.path) and not is_another_moment


def _embedded_under(
    recipe: Recipe, store: Store, paths: Sequence[str]
) -> tuple[list[str], list[int]]:
    known = store.cache.embedding_ids(recipe.key)
    if missing := store.cache.files_at({*paths} - known.keys()):
        deque(embedding.indexing.embed_files(store, recipe, list(missing.values())), maxlen=0)
        known = store.cache.embedding_ids(recipe.key)
    found = [path for path in paths if path in known]
    return found, [known[path] for path in found]


SURVEYS: dict[Kind, Callable[[Store], Any]] = {"duplicates": _duplicates, "the map": _map}
