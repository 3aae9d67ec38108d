"""What a model learns from: each item's burst, and which of its embeddings stands for it."""

from collections.abc import Sequence

import numpy as np

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.takes import subject_ids
from fieldmark.engine.arrays import ALONE, UNLABELLED, Ints
from fieldmark.engine.backbone.descriptors import Views
from fieldmark.engine.learning.jury import Jury
from fieldmark.engine.learning.pool import Pool
from fieldmark.engine.learning.settings import Settings
from fieldmark.store.boxes import parse_item
from fieldmark.store.cache.cache import Cache

FEWEST_JUDGES = 20


class Sources:
    def __init__(
        self, cache: Cache, recipe: Recipe, items: Sequence[str], ids: Sequence[int]
    ) -> None:
        """`ids` has each item's embedding under the recipe."""
        self._cache, self._recipe, self.items = cache, recipe, items
        self._wholes = self._subjects = np.array(ids, dtype=int)
        self.bursts = np.full(len(items), ALONE, dtype=np.int32)
        if bursts := cache.bursts():
            numbers = {name: number for number, name in enumerate(sorted({*bursts.values()}))}
            by_path = {path: numbers[name] for path, name in bursts.items()}
            self.bursts[:] = [by_path.get(parse_item(item)[0], ALONE) for item in items]
            self._subjects = np.array(list(map(subject_ids(cache, recipe).get, items, ids)))

    def ids(self, sees_subjects: bool) -> Ints:
        return self._subjects if sees_subjects else self._wholes

    def favours_subjects(self, labels: Ints) -> bool:
        """Unless the labels clearly speak for whole frames, as where each shows a new specimen."""
        if not (has_subject := self._subjects != self._wholes).any():
            return False
        jury = Jury(np.where(has_subject, labels, UNLABELLED), self.bursts)
        both = (
            vectors.vectors(self._cache, self._recipe, ids[jury.rows].tolist())
            for ids in (self._wholes, self._subjects)
        )
        return jury.size < FEWEST_JUDGES or not jury.clearly_prefers(*both)

    def pool(self, rows: Ints, sees_subjects: bool, settings: Settings) -> Pool:
        cache, recipe, ids = self._cache, self._recipe, self.ids(sees_subjects)[rows]
        view_ids, views = cache.embedding_ids(recipe.views_key), None
        # A second view is of the whole frame.
        if viewed := {
            place: view_ids[self.items[row]]
            for place, row in enumerate(rows.tolist())
            if self.items[row] in view_ids and ids[place] == self._wholes[row]
        }:
            second = vectors.descriptors(cache, recipe, list(viewed.values()))
            views = Views(np.array(list(viewed)), second)
        descriptors = vectors.descriptors(cache, recipe, ids.tolist())
        return Pool(descriptors, views, settings, self.bursts[rows])
