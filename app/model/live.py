"""The published model as one process sees it, and bringing it up to date."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property

from fieldmark.app import embedding, model
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.freshness import (
    covers_pool,
    is_all_embedded,
    is_current,
    lacks_subjects,
    may_train,
)
from fieldmark.app.status import status_of
from fieldmark.engine.learning.settings import Settings
from fieldmark.store.bursts import date_files, refresh_bursts
from fieldmark.store.directory import Store
from fieldmark.store.errors import CacheClearedError, FieldmarkError, FolderAwayError, InputError

NOT_INDEXED = "No image is ready yet. They are embedded by the app, or by 'fieldmark index'."
STARTING = "No image is ready yet. Try again in a moment."
BACKBONE_CHANGED = "The backbone has just changed. Try again when its model is ready."
NO_LABELS = "There are no labels to learn from. Label or import some first."
Counting = Callable[[int, int], None]


class Live:
    def __init__(self, store: Store, *, has_worker: bool) -> None:
        """With `has_worker`, other processes keep the model fresh and no call waits for them."""
        self.store = store
        self.has_worker = has_worker
        self._lock = threading.Lock()
        self._advice: model.advice.Advice | None = None

    def index(self, progress: Counting | None = None, *, ray: str | None = None) -> None:
        # A permission or a disk may have come back since a file was skipped.
        self.store.scan(retry_skipped=True)
        if not is_all_embedded(self.store):
            for done, total in embedding.indexing.embed_missing(self.store, ray=ray):
                if progress:
                    progress(done, total)
            # Every file has been read now, and one may be a picture that was missing.
            self.store.scan()
        self.store.jobs.forgive("embedding")
        # Files that an earlier release embedded have not been asked for their camera.
        deque(date_files(self.store), maxlen=0)
        self._find_subjects(progress)

    def _find_subjects(self, progress: Counting | None = None) -> None:
        refresh_bursts(self.store)
        if lacks_subjects(self.store) and self.store.cache.burst_frames():
            for done, total in embedding.subjects.embed_subjects(self.store):
                if progress:
                    progress(done, total)
        self.store.jobs.forgive("finding subjects")

    def train(self, settings: Settings = Settings()) -> None:
        self._embed_new_boxes()
        if not status_of(self.store).embedded:
            raise FieldmarkError(self.why_not_ready())
        try:
            if not self.has_worker:
                # What is embedded can be learnt from without the images.
                with suppress(FolderAwayError):
                    self._find_subjects()
            with self.store.jobs.running("retraining"):
                self.retrainer.run(settings)
        except CacheClearedError:
            self.index()
            self.train(settings)

    def catch_up(self, progress: Counting | None = None) -> None:
        """Embed and retrain after a change of backbone, unless a worker sees to that."""
        if not self.has_worker:
            self.index(progress)
            self.train()

    def advice(self) -> model.advice.Advice | None:
        """The model joined to the labels of this moment; None until images are embedded."""
        self._embed_new_boxes()
        advice = self._refreshed()
        if not self.has_worker and not covers_pool(self.store) and may_train(self.store):
            self.train()
            advice = self._refreshed()
        return advice

    def current(self) -> model.advice.Advice:
        """The same, retrained first unless a worker sees to that."""
        if not self.has_worker and not is_current(self.store) and may_train(self.store):
            self.train()
        if (advice := self.advice()) is None:
            raise FieldmarkError(self.why_not_ready())
        return advice

    def taught(self) -> model.advice.Advice:
        """The same, for judging images from elsewhere: it knows at least one class."""
        if not self.store.state.counts().trusted:
            raise InputError(NO_LABELS)
        if not self.has_worker and not 0 < (now := status_of(self.store)).embedded == now.images:
            self.index()
        advice = self.current()
        if advice.model.info.recipe != Recipe.of(self.store).key:
            raise FieldmarkError(BACKBONE_CHANGED)
        if not any(map(advice.known.get, advice.model.classes)):
            raise FieldmarkError("No labelled image is learnt yet. Are their files still there?")
        return advice

    def why_not_ready(self) -> str:
        return STARTING if self.has_worker else NOT_INDEXED

    @cached_property
    def retrainer(self) -> model.retraining.Retrainer:
        return model.retraining.Retrainer(self.store)

    def _embed_new_boxes(self) -> None:
        """A project that was ready stays so when its frames gain boxes, or lose their last."""
        if not self.has_worker and not is_all_embedded(self.store):
            cache, key = self.store.cache, Recipe.of(self.store).key
            if self.store.state.has_boxes() and cache.projection(key):
                deque(embedding.indexing.embed_missing(self.store), maxlen=0)

    def _refreshed(self) -> model.advice.Advice | None:
        with self._lock:
            before = self._advice
            now = model.published.Model.live(self.store, before.model if before else None)
            if now is None:
                self._advice = None
            elif not before or (before.model, before.revision) != (now, self.store.log.revision()):
                self._advice = model.advice.Advice(self.store, now, before)
            return self._advice
