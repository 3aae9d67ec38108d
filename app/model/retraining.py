"""Training on what the store holds, and publishing the result."""

import uuid
from collections.abc import Mapping

import numpy as np

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model import history
from fieldmark.app.model.published import Model, number_labels
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints
from fieldmark.engine.backbone.descriptors import Views
from fieldmark.engine.learning.core import core_first
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.settings import Settings
from fieldmark.engine.learning.training import retrain
from fieldmark.store.bursts import refresh_bursts
from fieldmark.store.cache.cache import Cache, EmbeddedFiles, ModelInfo
from fieldmark.store.directory import Store


def load_pool(cache: Cache, recipe: Recipe, ids: Mapping[str, int], settings: Settings) -> Pool:
    """`ids` has each path's embedding, in the order of the pool's rows."""
    view_ids, views = cache.embedding_ids(recipe.views_key), None
    if viewed := {row: view_ids[path] for row, path in enumerate(ids) if path in view_ids}:
        second = vectors.descriptors(cache, recipe, list(viewed.values()))
        views = Views(np.array(list(viewed)), second)
    return Pool(vectors.descriptors(cache, recipe, list(ids.values())), views, settings)


class Retrainer:
    """Keeps the core in memory for as long as the same images form it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._listed: tuple[Recipe, int] | None = None
        self._files = EmbeddedFiles()
        self._rows: dict[str, int] = {}
        self._pools: dict[tuple[bytes, Settings], Pool] = {}

    def run(self, settings: Settings = Settings()) -> None:
        """Only as the job "retraining", so that an older model never replaces a newer one."""
        store, cache = self._store, self._store.cache
        refresh_bursts(store)
        recipe, pool_revision, losses = (
            Recipe.of(store),
            cache.pool_revision(),
            cache.note("losses"),
        )
        if self._listed != (recipe, pool_revision):
            self._files, self._pools = cache.embedded(recipe.key), {}
            self._rows = {item: row for row, item in enumerate(self._files.items)}
            self._listed = (recipe, pool_revision)
        if not self._rows:
            return
        revision = store.log.revision()
        numbers, classes = number_labels(store.state.teaching(), self._rows)
        file_ids, ids = np.array(self._files.file_ids), np.array(self._files.embedding_ids)
        order, size = core_first(numbers, self._familiarity(file_ids))
        # The others are read in the order in which they lie on the disk.
        order[size:] = order[size:][np.argsort(ids[order[size:]], kind="stable")]
        others = vectors.descriptor_chunks(cache, recipe, ids[order[size:]].tolist())
        snapshot = retrain(self._pool(recipe, order[:size], settings), numbers[order], others)
        seen, live = int((numbers != UNLABELLED).sum()), cache.model_info()
        version = (live.version if live else 0) + bool(seen)
        info = ModelInfo(uuid.uuid4().hex, version, recipe.key, revision, pool_revision, seen)
        items = [self._files.items[row] for row in order.tolist()]
        model = Model(info, snapshot, items, file_ids[order], classes, losses)
        model.publish(store)
        history.remember(cache, model)

    def _familiarity(self, file_ids: Ints) -> Floats:
        """As the live model has it; infinite for images that it does not know."""
        model = Model.live(self._store)
        by_id = np.full(max(file_ids.max(), model.file_ids.max() if model else 0) + 1, np.inf)
        if model and model.info.labels:
            by_id[model.file_ids] = model.snapshot.familiarity
        return by_id[file_ids]

    def _pool(self, recipe: Recipe, core: Ints, settings: Settings) -> Pool:
        cache, key = self._store.cache, (core.tobytes(), settings)
        if key not in self._pools:
            self._pools.clear()
            ids = {self._files.items[row]: self._files.embedding_ids[row] for row in core}
            self._pools[key] = load_pool(cache, recipe, ids, settings)
        return self._pools[key]
