"""Grid: are all of these the same class?"""

from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from fieldmark.app.advice import Advice
from fieldmark.app.browsing import Filters, next_page
from fieldmark.app.handouts import Handouts
from fieldmark.app.project import Project
from fieldmark.app.screens.parts import pictures


class PageRequest(BaseModel):
    filters: Filters
    holding: list[str]
    """On this browser's screen, fetched ahead, or answered but not yet delivered."""
    passed: list[str]


def routes(project: Project, handouts: Handouts) -> APIRouter:
    router = APIRouter()

    @router.post("/page")
    def page(asked: PageRequest, request: Request) -> dict[str, Any] | None:
        if (advice := project.advice()) is None:
            return None
        guesses = advice.guesses
        with handouts.lock:
            taken = handouts.held_by_others(request.user) - advice.state.labels.keys()
            without = taken.union(asked.holding, asked.passed)
            found = next_page(advice, project.store.cache, asked.filters, without=without)
            handouts.hold(request.user, "grid", asked.holding + found.paths)
        return {
            "kind": found.kind,
            "label": found.label,
            "matching": found.matching,
            "model": advice.model.version,
            "examples": [_tile(advice, picture) for picture in pictures(project, found.examples)],
            "tiles": [
                _tile(advice, picture) | {"guess": guesses.get(picture["path"])}
                for picture in pictures(project, found.paths)
            ],
        }

    @router.get("/filters")
    def choices() -> dict[str, list[str]]:
        deepest = {path.rpartition("/")[0] for path in project.store.cache.readable_paths()}
        folders = {str(up) for name in deepest for up in PurePosixPath(name, "file").parents}
        annotators = {decision.annotator for decision in project.state().decisions.values()}
        return {"folder": sorted(folders - {"."}), "annotator": sorted(annotators)}

    return router


def _tile(advice: Advice, picture: dict[str, Any]) -> dict[str, Any]:
    decision = advice.state.decisions.get(picture["path"])
    return picture | {
        "decision": decision._asdict() if decision else None,
        "pinned": bool(decision and picture["path"] in advice.pinned(decision.label or "")),
    }
