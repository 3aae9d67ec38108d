"""The process that runs one lane's jobs: when each is due, and what it does."""

import os
import sys
import threading
import time
import traceback
from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import psutil

from fieldmark.app import embedding, quality, tuning
from fieldmark.app.jobs.lanes import LANES, STANDING
from fieldmark.app.model.freshness import is_all_embedded, is_current, lacks_subjects, may_train
from fieldmark.app.model.live import Live
from fieldmark.store.cache.jobs import POLL_SECONDS, Kind
from fieldmark.store.directory import Store
from fieldmark.store.errors import FolderAwayError

# After each run: at least these seconds, and this many times as long as it took.
RESTS: dict[Kind, tuple[float, float]] = {
    "scanning": (5, 50),
    "backing up": (600, 0),
    "clearing": (60, 0),
}
LONGEST_REST = 600
# While images wait, most of the time goes to embedding them.
REST_FROM_RETRAINING = (1, 3)


class Worker:
    def __init__(self, store: Store) -> None:
        self._store, self._live = store, Live(store, has_worker=True)
        self._ended: dict[Kind, tuple[float, float]] = {}
        self._viewed_pool: int | None = None

    def run(self, lane: Kind) -> None:
        """The lane's jobs take turns, a step each."""
        under_way: dict[Kind, Generator[None]] = {}
        while lane in STANDING or self._is_due(lane):
            for kind in LANES[lane]:
                if kind not in under_way and self._is_due(kind):
                    under_way[kind] = self._attempt(kind)
                if kind in under_way and next(under_way[kind], "done"):
                    del under_way[kind]
            if not under_way:
                time.sleep(POLL_SECONDS)

    def _is_due(self, kind: Kind) -> bool:
        store, job = self._store, self._store.jobs[kind]
        if not job.may_start:
            return False
        match kind:
            case "scanning":
                return self._has_rested(kind, *RESTS[kind]) or not store.cache.is_scanned()
            case "backing up" | "clearing":
                return self._has_rested(kind, *RESTS[kind])
            case "embedding":
                return not is_all_embedded(store)
            case "finding subjects":
                return lacks_subjects(store)
            case "second views":
                is_idle = is_all_embedded(store) and not lacks_subjects(store)
                return is_idle and self._viewed_pool != store.cache.pool_revision()
            case "retraining":
                has_time = is_all_embedded(store) or self._has_rested(kind, *REST_FROM_RETRAINING)
                return has_time and not is_current(store) and may_train(store)
        return job.is_wanted

    def _has_rested(self, kind: Kind, seconds: float, times: float) -> bool:
        at, took = self._ended.get(kind, (-float("inf"), 0))
        return time.monotonic() - at >= min(max(seconds, times * took), LONGEST_REST)

    def _attempt(self, kind: Kind) -> Generator[None]:
        started = time.monotonic()
        try:
            with self._store.jobs.running(kind):
                yield from self._work(kind)
            self._ended[kind] = (time.monotonic(), time.monotonic() - started)
        except FolderAwayError:
            pass
        except Exception:  # Its row says why, and when to try again.
            print(f"{time.ctime()}, {kind}: {traceback.format_exc()}", file=sys.stderr, flush=True)
            # Unless the row cannot be written, as on a full disk.
            time.sleep(1)

    def _work(self, kind: Kind) -> Iterator[None]:
        store = self._store
        match kind:
            case "scanning":
                store.rescan(retry_skipped=kind not in self._ended)
            case "embedding":
                yield from self._reported(kind, embedding.indexing.embed_missing(store))
            case "finding subjects":
                yield from self._reported(kind, embedding.subjects.embed_subjects(store))
            case "second views":
                pool = store.cache.pool_revision()
                yield from (None for _ in embedding.indexing.embed_views(store))
                self._viewed_pool = pool
            case "backing up":
                store.keep_backups_fresh()
            case "clearing":
                tuning.versions.clear_embeddings(store)
            case "retraining":
                self._live.retrainer.run()
            case "the map" | "duplicates":
                quality.surveys.make(store, kind)
            case "fine-tuning":
                tuning.job.finetune(self._live, tuning.job.choose_plan())

    def _reported(self, kind: Kind, steps: Iterator[tuple[int, int]]) -> Iterator[None]:
        started = time.monotonic()
        for done, total in steps:
            left = (time.monotonic() - started) / max(done, 1) * (total - done)
            self._store.jobs.report(kind, seconds=left, done=done, total=total)
            yield


def _exit_with(app: psutil.Process) -> None:
    """However the app ends, even when it is killed."""
    with suppress(psutil.Error):
        while app.is_running() and app.status() != psutil.STATUS_ZOMBIE:
            time.sleep(POLL_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    directory, own_lane, app_id = sys.argv[1:]
    threading.Thread(target=_exit_with, args=[psutil.Process(int(app_id))], daemon=True).start()
    Worker(Store(Path(directory))).run(cast(Kind, own_lane))
