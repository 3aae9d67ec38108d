"""The app's background processes, and keeping the worker alive for as long as it runs."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

LONGEST_PAUSE_SECONDS = 60


@contextmanager
def running_worker(project_dir: Path) -> Iterator[None]:
    stop = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=(project_dir, stop), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join()


def _supervise(project_dir: Path, stop: threading.Event) -> None:
    pause = 1
    while not stop.is_set():
        started = time.monotonic()
        with start_quietly("fieldmark.app.jobs.worker", project_dir) as worker:
            while worker.poll() is None and not stop.wait(0.2):
                pass
            worker.kill()
        # A worker that keeps dying young is retried ever more slowly.
        lived_long = time.monotonic() - started > LONGEST_PAUSE_SECONDS
        pause = 1 if lived_long else min(2 * pause, LONGEST_PAUSE_SECONDS)
        stop.wait(pause)


def exit_with_parent() -> None:
    """For a process from `start_quietly`."""

    def wait() -> None:
        # The pipe closes however the app ends, even when it is killed.
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=wait, daemon=True).start()


def start_quietly(module: str, project_dir: Path) -> subprocess.Popen[bytes]:
    """At the lowest priority."""
    worker = subprocess.Popen(
        # -P keeps the user's own files in the current directory from shadowing modules.
        [sys.executable, "-P", "-m", module, str(project_dir)],
        stdin=subprocess.PIPE,
        # Threads that spin while they wait would take the cores from the screen.
        env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
        # In a group of its own, Ctrl+C reaches only the app, which then stops the worker.
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        | getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
    )
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, worker.pid, 19)
    return worker
