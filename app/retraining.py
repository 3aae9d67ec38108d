"""Training on what the store holds, and publishing the result."""

from collections.abc import Sequence

import numpy as np
from filelock import FileLock

from fieldmark.app.model import Model, number_labels
from fieldmark.app.recipe import Recipe
from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.descriptors import Descriptors, Views
from fieldmark.engine.pool import Pool
from fieldmark.engine.settings import Settings
from fieldmark.engine.training import retrain
from fieldmark.store.location import Store
from fieldmark.store.records import ImageFile


class Retrainer:
    """Keeps the pool in memory for as long as no image comes or goes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._loaded: tuple[Recipe, int, Settings] | None = None
        self._pool: Pool | None = None
        self._rows: dict[str, int] = {}

    def run(self, settings: Settings = Settings()) -> None:
        labels, cache = self._store.labels, self._store.cache
        # One at a time, so that an older model never replaces a newer one.
        with FileLock(self._store.directory / "training.lock"):
            recipe, pool_revision = Recipe.of(labels), cache.pool_revision()
            if self._loaded != (recipe, pool_revision, settings):
                self._load(recipe, settings)
                self._loaded = (recipe, pool_revision, settings)
            if self._pool is None:
                return
            revision = labels.revision()
            numbers, classes = number_labels(labels.state(), self._rows)
            cache.publish_model(
                Model(retrain(self._pool, numbers), list(self._rows), classes).to_bytes(),
                recipe=recipe.key,
                revision=revision,
                pool=pool_revision,
                labels=int((numbers != UNLABELLED).sum()),
            )

    def _load(self, recipe: Recipe, settings: Settings) -> None:
        cache = self._store.cache
        # By content, so that no result depends on what files are called.
        files = sorted(cache.embedded(recipe.key), key=lambda file: str(file.hash))
        self._rows = {file.path: row for row, file in enumerate(files)}
        self._pool = views = None
        viewed = [file for file in cache.embedded(recipe.views_key) if file.path in self._rows]
        if viewed:
            viewed.sort(key=lambda file: self._rows[file.path])
            rows = np.array([self._rows[file.path] for file in viewed])
            views = Views(rows, self._descriptors(recipe.views_key, viewed))
        if files:
            self._pool = Pool(self._descriptors(recipe.key, files), views, settings)

    def _descriptors(self, key: str, files: Sequence[ImageFile]) -> Descriptors:
        stored = self._store.cache.embeddings(key, (str(file.hash) for file in files))
        columns = zip(*stored, strict=True)
        return Descriptors(*(np.stack([np.frombuffer(b, np.float16) for b in c]) for c in columns))
