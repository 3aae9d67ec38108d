"""Confidence: which classes can I trust, which are confused, and can I stop?"""

from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel

from fieldmark.app.project import Project
from fieldmark.app.quality import accepting
from fieldmark.app.quality import checks as auditing
from fieldmark.app.quality.reporting import confidence_page
from fieldmark.app.web.parts import live, scripted
from fieldmark.store.errors import InputError


class Sample(BaseModel):
    count: int
    label: str | None = None


class Bound(BaseModel):
    max_error: float
    label: str | None = None


def build(project: Project) -> None:
    scripted("checks")
    scripted("tuning")
    live(lambda: confidence_page(project, project.advice(), is_live=True))


def routes(project: Project) -> APIRouter:
    router = APIRouter(prefix="/checks")

    @router.post("/audit")
    def audit(sample: Sample, request: Request) -> None:
        project.audit(sample.count, label=sample.label, annotator=request.user)

    @router.post("/proposal")
    def propose(bound: Bound) -> dict[str, Any] | None:
        found = accepting.proposal(
            project.store, project.current_advice(), bound.max_error, bound.label
        )
        if found is None:
            return None
        is_ripe = found.trial.is_ripe(project.state().counts.total(), found.trial.size + found.left)
        return found.trial._asdict() | {"left": found.left, "is_ripe": is_ripe}

    @router.post("/accept")
    def accept(bound: Bound, request: Request) -> None:
        advice = project.current_advice()
        if not accepting.start(project.store, advice, bound.max_error, bound.label, request.user):
            raise InputError("No set of guesses is likely to meet that rate any more.")

    @router.post("/stop")
    def stop(request: Request) -> None:
        auditing.stop(project.store, request.user)

    return router
