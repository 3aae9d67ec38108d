"""The facts in the bar above every screen."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request

from fieldmark.app.handouts import Handouts
from fieldmark.app.project import Project


def routes(project: Project, handouts: Handouts, *, is_team: bool) -> APIRouter:
    router = APIRouter()

    @router.get("/overview")
    def overview(request: Request) -> dict[str, Any]:
        handouts.renew(request.user)
        state, cache = project.state(), project.store.cache
        model = cache.model_info()
        return asdict(project.status()) | {
            "project": project.id,
            "folder": project.store.folder.root.name.encode(errors="replace").decode(),
            "annotator": request.user,
            "is_team": is_team,
            "revision": [project.store.labels.revision(), model.id if model else 0],
            "worker": cache.note("worker") or {},
            "class_list": [
                {"name": name, "parent": info.parent, "count": state.counts[name]}
                for name, info in state.classes.items()
            ],
        }

    return router
