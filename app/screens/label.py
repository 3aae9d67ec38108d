"""Label: what is this one?"""

from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from fieldmark.app.model.advice import Advice
from fieldmark.app.project import Project
from fieldmark.app.screens.assignments import Handouts
from fieldmark.app.web.parts import pictures
from fieldmark.store.errors import UnreadableImageError
from fieldmark.store.images.decode import decode

SUGGESTIONS = 9
AHEAD_OF_MODEL = 3
SPARE = 20


class Hand(BaseModel):
    """What a browser holds already."""

    waiting: list[str] = Field(max_length=50)
    """The next few, whose suggestions are brought up to date."""
    held: list[str]
    """Every image fetched, and those answered but not yet delivered."""
    more: int = Field(ge=0, le=20)


class Why(BaseModel):
    path: str
    label: str
    rather_than: str | None = None


def routes(project: Project, handouts: Handouts) -> APIRouter:
    router = APIRouter()

    @router.post("/cards")
    def cards(hand: Hand, request: Request) -> JSONResponse:
        """Fresh cards for the waiting images, then new ones."""
        advice, pending = project.advice(), set(hand.held)
        with handouts.lock:
            if advice:
                new = handouts.questions(advice, request.user, count=hand.more, pending=pending)
            else:
                taken = pending | handouts.held_by_others(request.user)
                new = _first_images(
                    project, min(hand.more, AHEAD_OF_MODEL - len(hand.waiting)), taken
                )
            handouts.hold(request.user, "label", pending.union(new))
        return JSONResponse(
            [
                picture | _card(project, advice, picture["path"], request.user)
                for picture in pictures(project, hand.waiting + new)
            ]
        )

    @router.post("/why/prepare")
    def prepare_why() -> None:
        from fieldmark.app.model.explaining import prepare

        prepare(project.store)

    @router.post("/why")
    def why(question: Why) -> list[list[float]]:
        return project.saliency(question.path, question.label, question.rather_than).tolist()

    return router


def _first_images(project: Project, count: int, taken: set[str]) -> list[str]:
    """Those that the worker embeds first, so that nobody waits for the first model."""
    store, paths = project.store, list[str]()
    taken = taken | project.state().decisions.keys()
    for file in store.cache.unembedded("", len(taken) + SPARE) if count > 0 else ():
        with suppress(UnreadableImageError):
            if len(paths) < count and file.path not in taken:
                decode(store.folder.locate(file), at_least=32)
                paths.append(file.path)
    return paths


def _card(project: Project, advice: Advice | None, path: str, annotator: str) -> dict[str, Any]:
    # A check is answered blind, or the guess would sway it.
    if advice is None or path in advice.state.awaited:
        is_check = advice is not None
        return dict.fromkeys(("decision", "asked_by")) | {"suggestions": [], "is_check": is_check}
    state, suggestions = advice.state, advice.suggestions(path, SUGGESTIONS)
    decision, asker = state.decisions.get(path), state.referred.get(path, annotator)
    is_second_opinion = asker != annotator
    return {
        "model": advice.model.info.version,
        "suggestions": [
            {
                "label": label,
                "probability": probability,
                "description": state.classes[label].description,
                "examples": pictures(project, examples),
            }
            for label, probability, examples in suggestions
        ],
        "parent": advice.sure_parent(suggestions),
        "maybe_new": advice.is_unfamiliar(path),
        # A second opinion is worth more when the first is not in view.
        "decision": decision._asdict() if decision and not is_second_opinion else None,
        "asked_by": asker if is_second_opinion else None,
        "is_check": False,
        "note": decision.note if decision else "",
    }
