"""Label: what is this one?"""

from contextlib import suppress
from itertools import islice
from typing import Any

from pydantic import BaseModel, Field

from fieldmark.app import model
from fieldmark.app.model.advice import Advice
from fieldmark.app.model.live import Live
from fieldmark.app.screens.assignments import Assignments
from fieldmark.app.screens.pictures import pictures
from fieldmark.app.screens.surroundings import surroundings
from fieldmark.store.directory import Store
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import decode
from fieldmark.store.records import Decision

SUGGESTIONS = 9
AHEAD_OF_MODEL = 3
SPARE = 20


class Hand(BaseModel):
    """What a browser holds already."""

    waiting: list[str] = Field(max_length=50)
    """The next few, whose suggestions are brought up to date."""
    held: list[str]
    """Every item fetched with its burst, and those answered but not yet delivered."""
    more: int = Field(ge=0, le=20)


def cards(live: Live, assignments: Assignments, annotator: str, hand: Hand) -> list[dict[str, Any]]:
    """Fresh cards for the waiting items, then new ones."""
    store, advice, pending = live.store, live.advice(), set(hand.held)
    check, awaited = store.checks.current_id(), store.checks.awaited()
    with assignments.lock:
        taken = pending | assignments.held_by_others(annotator)
        if awaited:
            free = [item for item in awaited if item not in taken]
            new = list(islice(filter(store.cache.file, free), hand.more))
        elif advice and advice.model.rows:
            new = assignments.questions(advice, annotator, count=hand.more, pending=pending)
        else:
            new = _first_images(store, min(hand.more, AHEAD_OF_MODEL - len(hand.waiting)), taken)
        # One key labels a burst, so all of it goes to one expert.
        along = [own.item for item in new if not awaited for own in store.cache.burst_of(item)]
        assignments.hold(annotator, "label", pending.union(new, along))
    decisions = store.state.decisions(hand.waiting + new)
    return [
        # A check is answered blind, or the guess would sway it.
        picture | surroundings(store, item) | _blind(check=check)
        if (item := picture["path"]) in awaited
        else picture | _card(store, advice, item, decisions.get(item), annotator)
        for picture in pictures(store, hand.waiting + new)
    ]


def prepare_explanations(live: Live) -> None:
    model.explaining.prepare(live.store)


def _first_images(store: Store, count: int, taken: set[str]) -> list[str]:
    """Those that the worker embeds first, so that nobody waits for the first model."""
    paths, taken = list[str](), taken | store.state.decisions().keys()
    for file in store.cache.unembedded("", len(taken) + SPARE) if count > 0 else ():
        with suppress(UnreadableImageError):
            if len(paths) < count and file.item not in taken:
                decode(store.folder.locate(file), at_least=32)
                paths.append(file.item)
    return paths


def _blind(**known: Any) -> dict[str, Any]:
    card: dict[str, Any] = {
        "suggestions": [],
        "decision": None,
        "asked_by": None,
        "check": None,
        "note": "",
    }
    return card | known


def _card(
    store: Store, advice: Advice | None, item: str, said: Decision | None, annotator: str
) -> dict[str, Any]:
    if said and said.referred_by not in (None, annotator):
        # The suggestions have learnt from the first opinion, and would give it away.
        return surroundings(store, item) | _blind(asked_by=said.referred_by, note=said.note)
    card = _blind(decision=said and said._asdict(), note=said.note if said else "")
    card |= surroundings(store, item, advice, is_blind=False)
    if advice is None:
        return card
    suggestions = advice.suggestions(item, SUGGESTIONS)
    return card | {
        "model": advice.model.info.version,
        "suggestions": [
            {
                "label": label,
                "class_id": advice.known[label].id,
                "probability": probability,
                "description": advice.known[label].description,
                "examples": pictures(advice.store, examples),
            }
            for label, probability, examples in suggestions
        ],
        "parent": advice.sure_parent(suggestions),
        "maybe_new": advice.is_unfamiliar(item),
    }
