"""Label: what is this one?"""

from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from fieldmark.app.advice import Advice
from fieldmark.app.handouts import Handouts
from fieldmark.app.project import Project
from fieldmark.app.screens.parts import pictures

SUGGESTIONS = 9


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
        if (advice := project.advice()) is None:
            return JSONResponse([])
        pending = set(hand.held)
        with handouts.lock:
            new = handouts.questions(advice, request.user, count=hand.more, pending=pending)
            handouts.hold(request.user, "label", pending.union(new))
        return JSONResponse(
            [
                picture | _card(project, advice, picture["path"], request.user)
                for picture in pictures(project, hand.waiting + new)
            ]
        )

    @router.post("/why/prepare")
    def prepare_why() -> None:
        from fieldmark.app.explaining import prepare

        prepare(project.store)

    @router.post("/why")
    def why(question: Why) -> list[list[float]]:
        return project.saliency(question.path, question.label, question.rather_than).tolist()

    return router


def _card(project: Project, advice: Advice, path: str, annotator: str) -> dict[str, Any]:
    state, suggestions = advice.state, advice.suggestions(path, SUGGESTIONS)
    decision, asker = state.decisions.get(path), state.referred.get(path, annotator)
    is_second_opinion = asker != annotator
    return {
        "model": advice.model.version,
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
        "note": decision.note if decision else "",
    }
