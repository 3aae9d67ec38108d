"""How far fine-tuning is, told through the cache so that any process can show or cancel it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from fieldmark.store.directory import Store
from fieldmark.store.errors import FieldmarkError

NOTE = "fine-tuning"
CANCEL = "fine-tuning cancelled"
TELL_EVERY_SECONDS = 0.5
SECONDS_TO_JUDGE_SPEED = 4
PREPARING, LOOKING, LEARNING = "Getting ready", "Looking at the images", "Learning"
EMBEDDING, COMPARING = "Going through the images anew", "Comparing the two models"
SWITCHING = "Switching to the new model"
STOPPED = "Fine-tuning was stopped. Start it again to carry on where it left off."


class TuningCancelledError(FieldmarkError):
    pass


class Progress(NamedTuple):
    stage: str
    share: float
    """Of the whole job."""
    seconds_left: float | None


class Meter:
    def __init__(self, store: Store, listener: Callable[[Progress], None] | None) -> None:
        self._cache, self._listener = store.cache, listener
        self._work: dict[str, float] = {}
        self._stage, self._first_share, self._since, self._told = "", 0.0, 0.0, 0.0
        self._share, self._seconds_for_all = 0.0, 0.0

    def expect(self, work: dict[str, float]) -> None:
        """The stages ahead in order, with their cost in any one unit."""
        self._work = {stage: cost / sum(work.values()) for stage, cost in work.items()}

    def tell(self, stage: str, share: float = 0) -> None:
        """Raises `TuningCancelledError` if that was asked for."""
        now, stages = time.monotonic(), list(self._work)
        if stage in stages:
            before = sum(self._work[earlier] for earlier in stages[: stages.index(stage)])
            self._share = before + min(share, 1) * self._work[stage]
        share = self._share
        if stage != self._stage:
            self._stage, self._first_share, self._since = stage, share, now
        elif now - self._told < TELL_EVERY_SECONDS:
            return
        if share > self._first_share and now - self._since > SECONDS_TO_JUDGE_SPEED:
            self._seconds_for_all = (now - self._since) / (share - self._first_share)
        self._told, progress = (
            now,
            Progress(stage, share, self._seconds_for_all * (1 - share) or None),
        )
        if self._cache.note(CANCEL):
            raise TuningCancelledError(STOPPED)
        self._cache.set_note(NOTE, progress._asdict())
        if self._listener:
            self._listener(progress)


def _lock(store: Store, patience: float) -> FileLock:
    return FileLock(store.directory / "fine-tuning.lock", timeout=patience)


@contextmanager
def alone(store: Store) -> Iterator[None]:
    """One at a time. An error is left for the screen."""
    try:
        # Whoever only looks holds it for an instant.
        held = _lock(store, 1).acquire()
    except Timeout:
        raise FieldmarkError("This project is being fine-tuned. Wait, or cancel that.") from None
    with held:
        store.cache.set_note(CANCEL, False)
        try:
            yield
        except (FieldmarkError, OSError) as error:
            conclude(store, [str(error)])
            raise


def conclude(store: Store, remarks: list[str]) -> None:
    store.cache.set_note(NOTE, {"remarks": remarks})


def cancel(store: Store) -> None:
    store.cache.set_note(CANCEL, True)


def current(store: Store) -> dict[str, Any]:
    """A `Progress` by name while it runs, and remarks once it has ended."""
    note = store.cache.note(NOTE) or {"remarks": []}
    if "remarks" in note:
        return note
    try:
        with _lock(store, 0):
            return {"remarks": (store.cache.note(NOTE) or {}).get("remarks", [STOPPED])}
    except Timeout:
        return note | {"is_stopping": store.cache.note(CANCEL)}
