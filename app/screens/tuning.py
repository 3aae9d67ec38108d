"""Fine-tuning from the Confidence screen: start, cancel and go back."""

import threading
import time

from fastapi import APIRouter

from fieldmark.app.jobs.scheduler import start_quietly
from fieldmark.app.project import Project
from fieldmark.app.tuning import progress
from fieldmark.app.tuning.shares import FEWEST_HELD_OUT, share_labels
from fieldmark.store.errors import InputError

START_WITHIN_SECONDS = 20


def routes(project: Project) -> APIRouter:
    router, store = APIRouter(prefix="/tuning"), project.store

    @router.post("/start")
    def start() -> None:
        if (missing := FEWEST_HELD_OUT - len(share_labels(store).held_out)) > 0:
            raise InputError(
                f"Label about {5 * missing} more images first. With fewer, there is no telling "
                "whether fine-tuning has helped."
            )
        job = start_quietly("fieldmark.app.tuning.background", store.directory)
        threading.Thread(target=job.wait, daemon=True).start()
        deadline = time.monotonic() + START_WITHIN_SECONDS
        while "stage" not in progress.current(store) and job.returncode is None:
            if time.monotonic() > deadline:
                break
            time.sleep(0.05)

    @router.post("/cancel")
    def cancel() -> None:
        progress.cancel(store)

    @router.post("/undo")
    def undo() -> None:
        project.undo_finetune()

    return router
