"""Confidence: which classes can I trust, can I stop, and would fine-tuning help?"""

from typing import Any

from pydantic import BaseModel

from fieldmark.app.model.live import Live
from fieldmark.app.quality import accepting, checks, pages
from fieldmark.app.tuning.shares import FEWEST_HELD_OUT, share_labels
from fieldmark.store.errors import InputError


class Sample(BaseModel):
    count: int
    label: int | str | None = None


class Bound(BaseModel):
    max_error: float
    label: int | str | None = None


def page(live: Live) -> str:
    return pages.confidence_page(live.advice(), is_live=True)


def start_check(live: Live, annotator: str, sample: Sample) -> None:
    """Pressed twice, or by two experts, it is still one check."""
    checks.start(live.current(), sample.count, sample.label, annotator, replace=False)


def stop_check(live: Live, annotator: str) -> None:
    checks.stop(live.store, annotator)


def proposal(live: Live, bound: Bound) -> dict[str, Any] | None:
    if (found := accepting.proposal(live.current(), bound.max_error, bound.label)) is None:
        return None
    labels = live.store.state.counts().trusted.total()
    is_ripe = found.trial.is_ripe(labels, found.trial.size + found.left)
    own = live.store.state.classes().get(bound.label)
    is_nothing = bool(own and own.is_nothing)
    return found.trial._asdict() | {
        "left": found.left,
        "is_ripe": is_ripe,
        "is_nothing": is_nothing,
    }


def start_accepting(live: Live, annotator: str, bound: Bound) -> None:
    if not accepting.start(live.current(), bound.max_error, bound.label, annotator, replace=False):
        raise InputError("No set of guesses is likely to meet that rate any more.")


def start_tuning(live: Live) -> None:
    if (missing := FEWEST_HELD_OUT - len(share_labels(live.store).held_out)) > 0:
        unit = "bursts or single images" if live.store.cache.bursts() else "images"
        raise InputError(
            f"Label about {5 * missing} more {unit} first. With fewer, there is no telling "
            "whether fine-tuning has helped."
        )
    if not live.store.jobs.is_running("fine-tuning"):
        live.store.jobs.forgive("fine-tuning")
        live.store.jobs.want("fine-tuning")


def cancel_tuning(live: Live) -> None:
    live.store.jobs.cancel("fine-tuning")
