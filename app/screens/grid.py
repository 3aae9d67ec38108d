"""Grid: are all of these the same class?"""

from collections import Counter
from pathlib import PurePosixPath
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from fieldmark.app.model.advice import Advice
from fieldmark.app.project import Project
from fieldmark.app.screens.assignments import Handouts
from fieldmark.app.screens.browsing import Filters, next_page
from fieldmark.app.web.parts import pictures

MOST_CHOICES = 2000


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
        with handouts.lock:
            taken = handouts.held_by_others(request.user) - advice.state.labels.keys()
            without = taken.union(asked.holding, asked.passed)
            found = next_page(advice, project.store.cache, asked.filters, without=without)
            handouts.hold(request.user, "grid", asked.holding + found.paths)
        return {
            "kind": found.kind,
            "label": found.label,
            "matching": found.matching,
            "model": advice.model.info.version,
            "examples": [_tile(advice, picture) for picture in pictures(project, found.examples)],
            "tiles": [
                _tile(advice, picture) | {"guess": advice.guess(picture["path"])}
                for picture in pictures(project, found.paths)
            ],
        }

    @router.get("/filters")
    def choices() -> dict[str, list[Any]]:
        deepest, state = project.store.cache.note("subfolders") or [], project.state()
        folders = {str(up) for name in deepest for up in PurePosixPath(name, "file").parents}
        annotators = {decision.annotator for decision in state.decisions.values()}
        cells = {cell for columns in state.columns.values() for cell in columns.items()}
        sizes = Counter(name for name, _ in cells)
        return {
            "folder": sorted(folders - {"."}, key=lambda name: (name.count("/"), name))[
                :MOST_CHOICES
            ],
            "annotator": sorted(annotators),
            "column": sorted(cell for cell in cells if sizes[cell[0]] <= MOST_CHOICES),
        }

    return router


def _tile(advice: Advice, picture: dict[str, Any]) -> dict[str, Any]:
    decision = advice.state.decisions.get(picture["path"])
    return picture | {
        "decision": decision._asdict() | {"dissent": decision.dissent} if decision else None,
        "pinned": bool(decision and picture["path"] in advice.pinned(decision.label or "")),
    }
