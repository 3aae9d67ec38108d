"""One row for each kind of job, through which any process can ask for, follow or stop it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from filelock import FileLock, Timeout

from fieldmark.store.database import Database
from fieldmark.store.errors import FieldmarkError, FolderAwayError, StorageError, told

Kind = Literal[
    "scanning",
    "embedding",
    "finding subjects",
    "second views",
    "backing up",
    "clearing",
    "retraining",
    "the map",
    "duplicates",
    "fine-tuning",
]
# After each failure but the last.
PAUSES_SECONDS = (2, 10)
POLL_SECONDS = 0.2


class Job(NamedTuple):
    kind: Kind
    state: Literal["idle", "running", "stopping", "failed"] = "idle"
    """A failed job is not tried again until somebody asks."""
    progress: dict[str, Any] = {}  # noqa: RUF012
    error: str = ""
    failures: int = 0
    retry_at: float = 0
    asked: int = 0
    served: int = 0

    @property
    def is_wanted(self) -> bool:
        return self.asked > self.served

    @property
    def is_under_way(self) -> bool:
        return self.state in ("running", "stopping")

    @property
    def may_start(self) -> bool:
        return self.state != "failed" and self.retry_at <= time.time()


class Jobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> list[Job]:
        rows = self._db.rows("SELECT * FROM jobs ORDER BY kind")
        return [Job(kind, state, json.loads(now), *rest) for kind, state, now, *rest in rows]

    def __getitem__(self, kind: Kind) -> Job:
        return next((job for job in self.all() if job.kind == kind), Job(kind))

    def _set(self, kind: Kind, changes: str, *values: Any) -> None:
        with self._db.transaction():
            self._db.run("INSERT OR IGNORE INTO jobs (kind) VALUES (?)", kind)
            self._db.run(f"UPDATE jobs SET {changes} WHERE kind = ?", *values, kind)

    def want(self, kind: Kind) -> None:
        """Ask a worker for it. Asking again before it is done changes nothing."""
        self._set(kind, "asked = served + 1")

    def wait_for(self, kind: Kind) -> None:
        self.forgive(kind)
        self.want(kind)
        while (job := self[kind]).is_wanted:
            if job.error:
                raise FieldmarkError(job.error)
            time.sleep(POLL_SECONDS)

    def report(self, kind: Kind, **progress: Any) -> None:
        self._set(kind, "progress = ?", json.dumps(progress))

    def cancel(self, kind: Kind) -> None:
        self._set(kind, "served = asked, state = iif(state = 'running', 'stopping', state)")

    def forgive(self, kind: Kind) -> None:
        """Forget its failures, so that it is tried again."""
        changes = (
            "(state, error, failures, retry_at) = (replace(state, 'failed', 'idle'), '', 0, 0)"
        )
        if self[kind].error:
            self._set(kind, changes)

    def fail(self, kind: Kind, error: str, *, counts: bool = True) -> None:
        if (job := self[kind]).state == "stopping":
            return self._set(kind, "state = 'idle', error = ''")
        failures = job.failures + counts
        state = "failed" if failures > len(PAUSES_SECONDS) else "idle"
        retry_at = time.time() + PAUSES_SECONDS[min(job.failures, len(PAUSES_SECONDS) - 1)]
        changes = "(state, error, failures, retry_at) = (?, ?, ?, ?)"
        return self._set(kind, changes, state, error, failures, retry_at)

    def is_running(self, kind: Kind) -> bool:
        """By its lock, since a killed process leaves its row as it was."""
        with suppress(Timeout), self._lock(kind, 0):
            return False
        return True

    @contextmanager
    def running(self, kind: Kind, *, patience: float = -1) -> Iterator[None]:
        """One of a kind at a time, in any process. Its row says how it ended."""
        try:
            held = self._lock(kind, patience).acquire()
        except Timeout:
            raise FieldmarkError(f"This project is busy with {kind}. Wait, or cancel it.") from None
        with held:
            # A full disk is no reason not to try.
            with suppress(StorageError):
                self._set(kind, "state = 'running', progress = '{}'")
            try:
                yield
            except Exception as error:
                with suppress(StorageError):
                    # An unplugged disk is waited for.
                    self.fail(kind, told(error), counts=not isinstance(error, FolderAwayError))
                raise
            with suppress(StorageError):
                self._set(kind, "state = 'idle', error = '', failures = 0, served = asked")

    def _lock(self, kind: Kind, patience: float) -> FileLock:
        return FileLock(self._db.path.with_name(f"{kind}.lock"), timeout=patience)
