"""How far fine-tuning is, told through its job so that any process can show or cancel it."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from fieldmark.store.directory import Store
from fieldmark.store.errors import FieldmarkError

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
        self._jobs, self._listener = store.jobs, listener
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
        if self._jobs["fine-tuning"].state == "stopping":
            raise TuningCancelledError(STOPPED)
        self._jobs.report("fine-tuning", **progress._asdict())
        if self._listener:
            self._listener(progress)


def current(store: Store) -> dict[str, Any]:
    """A `Progress` by name while it is wanted or runs, and remarks once it has ended."""
    job = store.jobs["fine-tuning"]
    is_running = job.is_under_way and store.jobs.is_running("fine-tuning")
    if is_running or (job.is_wanted and job.state != "failed"):
        now = job.progress if is_running and "stage" in job.progress else {"stage": PREPARING}
        return now | {"is_stopping": job.state == "stopping"}
    if job.error:
        return {"remarks": [job.error]}
    return {"remarks": job.progress.get("remarks", [STOPPED] if job.asked or job.progress else [])}
