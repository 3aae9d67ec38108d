"""Starts a worker for each lane that has work, and notes it in the jobs table when one dies."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from fieldmark.app.jobs.lanes import LANES, LOG_FILE, STANDING
from fieldmark.store.cache.jobs import POLL_SECONDS, Kind
from fieldmark.store.directory import Store
from fieldmark.store.errors import StorageError

LONGEST_LOG = 10**6
# A cancelled job has this long to save its place.
SECONDS_TO_STOP = 3
# Threads that spin while they wait would take the cores from the screen.
NO_SPINNING = {"OMP_WAIT_POLICY": "PASSIVE", "OPENBLAS_THREAD_TIMEOUT": "4"}


@contextmanager
def running_jobs(store: Store) -> Iterator[None]:
    path, stop = store.directory / LOG_FILE, threading.Event()
    is_long = path.exists() and path.stat().st_size > LONGEST_LOG
    with path.open("wb" if is_long else "ab", buffering=0) as log:
        thread = threading.Thread(target=Scheduler(store, log).run, args=[stop], daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()


class Scheduler:
    def __init__(self, store: Store, log: BinaryIO) -> None:
        self._store, self._jobs, self._log = store, store.jobs, log
        self._workers: dict[Kind, subprocess.Popen[bytes]] = {}

    def run(self, stop: threading.Event) -> None:
        with suppress(StorageError):
            for job in self._jobs.all():
                self._jobs.forgive(job.kind)
        while not stop.is_set():
            for lane in LANES:
                # The workers meet the same trouble, and say so.
                with suppress(StorageError, OSError):
                    self._tend(lane)
            stop.wait(POLL_SECONDS)
        for worker in self._workers.values():
            worker.kill()
            worker.wait()

    def _tend(self, lane: Kind) -> None:
        job, worker = self._jobs[lane], self._workers.get(lane)
        if worker is None:
            if job.may_start and (lane in STANDING or job.is_wanted):
                self._workers[lane] = self._start(lane)
        elif worker.poll() is not None:
            if worker.returncode:
                self._blame(lane, f"its process ended abruptly, with status {worker.returncode}.")
            del self._workers[lane]
        elif job.state == "stopping":
            with suppress(subprocess.TimeoutExpired):
                worker.wait(SECONDS_TO_STOP)
            worker.kill()

    def _blame(self, lane: Kind, reason: str) -> None:
        for kind in [kind for kind in LANES[lane] if self._jobs[kind].is_under_way] or [lane]:
            self._jobs.fail(kind, reason)
            self._log.write(f"{time.ctime()}, {kind}: {reason}\n".encode())

    def _start(self, lane: Kind) -> subprocess.Popen[bytes]:
        """At the lowest priority."""
        # -P keeps the user's own files in the current directory from shadowing modules.
        command = [sys.executable, "-P", "-X", "faulthandler", "-m", "fieldmark.app.jobs.worker"]
        worker = subprocess.Popen(
            [*command, self._store.directory, lane, str(os.getpid())],
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            env={**NO_SPINNING, **os.environ, "PYTHONIOENCODING": "utf-8:backslashreplace"},
            # In a group of its own, Ctrl+C reaches only the app, which then stops the worker.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
            | getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, worker.pid, 19)
        return worker
