"""Training on what the store holds, and publishing the result."""

import uuid

import numpy as np

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model import history
from fieldmark.app.model.published import Model, number_labels
from fieldmark.app.model.sources import Sources
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints
from fieldmark.engine.learning.core import core_first
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.settings import Settings
from fieldmark.engine.learning.training import retrain
from fieldmark.store.bursts import refresh_bursts
from fieldmark.store.cache.cache import EmbeddedFiles, ModelInfo
from fieldmark.store.directory import Store


class Retrainer:
    """Keeps the core in memory for as long as the same images form it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._listed: tuple[Recipe, int] | None = None
        self._files = EmbeddedFiles()
        self._sources: Sources
        self._rows: dict[str, int] = {}
        self._pools: dict[tuple[bytes, bool, Settings], Pool] = {}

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
            self._sources = Sources(cache, recipe, self._files.items, self._files.embedding_ids)
            self._listed = (recipe, pool_revision)
        if not self._rows:
            return
        revision = store.log.revision()
        numbers, classes = number_labels(store.state.teaching(), self._rows)
        sees_subjects = self._sources.favours_subjects(numbers)
        file_ids, ids = np.array(self._files.file_ids), self._sources.ids(sees_subjects)
        order, size = core_first(numbers, self._familiarity(file_ids))
        # The others are read in the order in which they lie on the disk.
        order[size:] = order[size:][np.argsort(ids[order[size:]], kind="stable")]
        others = vectors.descriptor_chunks(cache, recipe, ids[order[size:]].tolist())
        pool = self._pool(order[:size], sees_subjects, settings)
        snapshot = retrain(pool, numbers[order], others, self._sources.bursts[order])
        seen, live = int((numbers != UNLABELLED).sum()), cache.model_info()
        version = (live.version if live else 0) + bool(seen)
        info = ModelInfo(uuid.uuid4().hex, version, recipe.key, revision, pool_revision, seen)
        items = [self._files.items[row] for row in order.tolist()]
        model = Model(info, snapshot, items, file_ids[order], classes, sees_subjects, losses)
        model.publish(store)
        history.remember(cache, model)

    def _familiarity(self, file_ids: Ints) -> Floats:
        """As the live model has it; infinite for images that it does not know."""
        model = Model.live(self._store)
        by_id = np.full(max(file_ids.max(), model.file_ids.max() if model else 0) + 1, np.inf)
        if model and model.info.labels:
            by_id[model.file_ids] = model.snapshot.familiarity
        return by_id[file_ids]

    def _pool(self, core: Ints, sees_subjects: bool, settings: Settings) -> Pool:
        if (key := (core.tobytes(), sees_subjects, settings)) not in self._pools:
            self._pools.clear()
            self._pools[key] = self._sources.pool(core, sees_subjects, settings)
        return self._pools[key]
