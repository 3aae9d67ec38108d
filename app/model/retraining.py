"""Training on what the store holds, and publishing the result."""

import uuid

import numpy as np
from filelock import FileLock

from fieldmark.app.embedding import vectors as embeddings
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model import history
from fieldmark.app.model.cores import load_pool
from fieldmark.app.model.published import Model, number_labels
from fieldmark.engine.arrays import UNLABELLED, Floats, Ints
from fieldmark.engine.learning.core import core_first
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.settings import Settings
from fieldmark.engine.learning.training import retrain
from fieldmark.store.cache.cache import EmbeddedFiles, ModelInfo
from fieldmark.store.directory import Store


class Retrainer:
    """Keeps the core in memory for as long as the same images form it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._listed: tuple[Recipe, int] | None = None
        self._files = EmbeddedFiles()
        self._rows: dict[str, int] = {}
        self._pools: dict[tuple[bytes, Settings], Pool] = {}

    def run(self, settings: Settings = Settings()) -> None:
        labels, cache = self._store.labels, self._store.cache
        # One at a time, so that an older model never replaces a newer one.
        with FileLock(self._store.directory / "training.lock"):
            recipe, pool_revision = Recipe.of(labels), cache.pool_revision()
            if self._listed != (recipe, pool_revision):
                self._files, self._pools = cache.embedded(recipe.key), {}
                self._rows = {path: row for row, path in enumerate(self._files.paths)}
                self._listed = (recipe, pool_revision)
            if not self._rows:
                return
            revision = labels.revision()
            numbers, classes = number_labels(labels.state().teaching_labels, self._rows)
            file_ids, ids = np.array(self._files.file_ids), np.array(self._files.embedding_ids)
            order, size = core_first(numbers, self._familiarity(file_ids))
            # The others are read in the order in which they lie on the disk.
            order[size:] = order[size:][np.argsort(ids[order[size:]], kind="stable")]
            others = embeddings.descriptor_chunks(cache, recipe, ids[order[size:]].tolist())
            snapshot = retrain(self._pool(recipe, order[:size], settings), numbers[order], others)
            seen, live = int((numbers != UNLABELLED).sum()), cache.model_info()
            version = (live.version if live else 0) + bool(seen)
            info = ModelInfo(uuid.uuid4().hex, version, recipe.key, revision, pool_revision, seen)
            paths = [self._files.paths[row] for row in order.tolist()]
            model = Model(info, snapshot, paths, file_ids[order], classes)
            model.publish(self._store)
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
            ids = {self._files.paths[row]: self._files.embedding_ids[row] for row in core}
            self._pools[key] = load_pool(cache, recipe, ids, settings)
        return self._pools[key]
