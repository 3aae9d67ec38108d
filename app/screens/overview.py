"""The facts in the bar above every screen."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request

from fieldmark.app.project import Project
from fieldmark.app.screens.assignments import Handouts
from fieldmark.app.tuning import progress
from fieldmark.store.labels.state import LabelState


def routes(project: Project, handouts: Handouts, *, is_team: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/overview")
    def overview(request: Request) -> dict[str, Any]:
        handouts.renew(request.user)
        state, cache = project.state(), project.store.cache
        model = cache.model_info()
        return asdict(project.status()) | {
            "project": project.id,
            "folder": project.store.folder.name,
            "annotator": request.user,
            "is_team": is_team,
            "revision": [
                project.store.labels.revision(),
                model and model.id,
                cache.pool_revision(),
                cache.count_skipped(),
            ],
            "check": _check(state),
            "class_folders": 0 if state.labels else cache.note("class folders"),
            "worker": cache.note("worker") or {},
            "tuning": progress.current(project.store),
            "class_list": [
                {"name": name, "parent": info.parent, "count": state.counts[name]}
                for name, info in state.classes.items()
            ],
        }

    return router


def _check(state: LabelState) -> dict[str, Any] | None:
    """The latest audit: how far it is, or how it ended."""
    if (audit := next(reversed(state.audits.values()), None)) is None:
        return None
    return {
        "key": audit.terms.key,
        "is_open": audit.outcome is None,
        "is_acceptance": audit.is_acceptance,
        "answered": len(audit.sample) - len(state.awaited),
        "of": audit.terms.expected_checks or len(audit.sample),
        "accepted": (audit.outcome or {}).get("accepted"),
    }
