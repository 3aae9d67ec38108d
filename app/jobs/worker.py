"""The background process: it follows the folder, embeds, and retrains as labels arrive."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fieldmark.app.embedding.indexing import embed_missing, embed_views
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.jobs.scheduler import exit_with_parent
from fieldmark.app.model.freshness import is_changing_backbone, is_current
from fieldmark.app.model.retraining import Retrainer
from fieldmark.app.quality.surveys import make_wanted_surveys
from fieldmark.store.directory import Store, open_store
from fieldmark.store.errors import FieldmarkError
from fieldmark.store.scanning import rescan

POLL_SECONDS = 0.3
RETRY_SECONDS = 10
GRACE_SECONDS = 10
SCAN_SECONDS = 5
BACKUP_SECONDS = 600
# While images wait, this much time goes to embedding for each second of training.
EMBEDDING_SHARE = 4
# And this much to anything else, for each second of looking through the folder.
SCAN_SHARE = 50


class Worker:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._retrainer = Retrainer(store)
        self._scan_after = 0.0

    def run(self) -> None:
        while True:
            try:
                self._scan()
                self._index()
                self._follow_labels()
            except (FieldmarkError, OSError) as error:
                print(error, file=sys.stderr, flush=True)
                self._scan_after = 0
                with suppress(FieldmarkError, OSError):
                    self._store.cache.set_note("worker", {"error": str(error)})
                    self._retrain()
                time.sleep(RETRY_SECONDS)

    def _scan(self) -> None:
        store, is_first = self._store, not self._scan_after
        if not store.cache.is_scanned() or time.monotonic() >= self._scan_after:
            took = _timed(
                lambda: rescan(store.folder, store.cache, store.labels, retry_skipped=is_first)
            )
            self._scan_after = time.monotonic() + max(SCAN_SECONDS, SCAN_SHARE * took)

    def _index(self) -> None:
        cache, started = self._store.cache, time.monotonic()
        # A live model serves better than one trained on the first few files of a copied folder.
        train_after = started + (GRACE_SECONDS if cache.model_info() else 0)
        for done, total in embed_missing(self._store):
            seconds_left = (time.monotonic() - started) / done * (total - done)
            cache.set_note("worker", {"done": done, "total": total, "seconds": seconds_left})
            if time.monotonic() >= train_after and done < total:
                took = _timed(self._retrain)
                train_after = time.monotonic() + max(EMBEDDING_SHARE * took, 1)
        cache.set_note("worker", {})

    def _follow_labels(self) -> None:
        """Until the images or the backbone change."""
        store = self._store
        seen, views = store.cache.pool_revision(), embed_views(store)
        while self._pool() == (seen, False):
            self._retrain()
            make_wanted_surveys(store)
            if next(views, None) is None:
                time.sleep(POLL_SECONDS)
            self._scan()

    def _pool(self) -> tuple[int, bool]:
        """Its revision, and whether images wait to be embedded."""
        cache, key = self._store.cache, Recipe.of(self._store.labels).key
        return cache.pool_revision(), cache.count_embedded(key) < cache.count_images()

    def _retrain(self) -> None:
        self._store.labels.keep_backups_fresh(within_seconds=BACKUP_SECONDS)
        if not is_current(self._store) and not is_changing_backbone(self._store):
            self._retrainer.run()


def _timed(work: Callable[[], None]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


if __name__ == "__main__":
    exit_with_parent()
    Worker(open_store(Path(sys.argv[1]), None, create=False)).run()
