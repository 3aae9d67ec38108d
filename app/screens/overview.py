"""The facts in the bar above every screen."""

from dataclasses import asdict
from functools import lru_cache
from typing import Any

from fieldmark.app.jobs.lanes import LOG_FILE
from fieldmark.app.quality.reviewing import replaced_files
from fieldmark.app.status import status_of
from fieldmark.app.tuning import progress
from fieldmark.store.directory import Store


def overview(store: Store) -> dict[str, Any]:
    cache, status, counts = store.cache, status_of(store), store.state.counts().trusted
    model, subjects = cache.model_info(), store.jobs["finding subjects"]
    return asdict(status) | {
        "project": store.id,
        "folder": store.folder.name,
        "revision": [
            store.log.revision(),
            model and model.id,
            cache.pool_revision(),
            cache.count_skipped(),
        ],
        "check": _check(store),
        "held_back": _held_back(store, store.log.revision()),
        "class_folders": 0 if status.labelled else cache.note("class folders"),
        "worker": store.jobs["embedding"].progress | {"error": _trouble(store)},
        "subjects": subjects.progress if subjects.is_under_way else {},
        "tuning": progress.current(store),
        "class_list": [
            {
                "id": own.id,
                "name": own.name,
                "parent": own.parent,
                "count": counts[own.id],
                "is_nothing": own.is_nothing,
            }
            for own in store.state.classes()
        ],
    }


def retry_jobs(store: Store) -> None:
    for job in store.jobs.all():
        store.jobs.forgive(job.kind)


@lru_cache(maxsize=1)
def _held_back(store: Store, _revision: int) -> int:
    return len(replaced_files(store))


def _trouble(store: Store) -> str | None:
    """A job that has stopped for good, or one that waits for the images' disk."""
    for job in store.jobs.all():
        if job.state == "failed":
            told = f"{job.kind.capitalize()} stopped after {job.failures} tries: {job.error}"
            return f"{told} Details are in {LOG_FILE}, in the project's directory."
        if job.error and not job.failures:
            return job.error
    return None


def _check(store: Store) -> dict[str, Any] | None:
    """The latest one: how far it is, or how it ended."""
    if (check := store.checks.latest()) is None:
        return None
    answered, drawn = store.checks.progress(check)
    return {
        "key": check.id,
        "is_open": check.outcome is None,
        "is_acceptance": check.is_acceptance,
        "answered": answered,
        "of": check.terms.expected_checks or drawn,
        "accepted": (check.outcome or {}).get("accepted"),
    }
