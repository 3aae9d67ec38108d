"""Map: what is in here that I have not seen?"""

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from fieldmark.app.model.freshness import covers_pool
from fieldmark.app.project import Project
from fieldmark.app.quality.surveys import survey


def routes(project: Project) -> APIRouter:
    router = APIRouter()

    @router.get("/map")
    def dots() -> JSONResponse:
        """Rows of x, y, path, id, class, confidence and whether labelled. Null until drawn."""
        advice = project.advice() if covers_pool(project.store) else None
        if advice is None or (places := survey(project.store, "map", wait=False)) is None:
            return JSONResponse(None)
        state, rows = advice.state, []
        for path, file in project.store.cache.files_at(places).items():
            guess = None if path in state.awaited else advice.guess(path)
            label, sure = (state.labels[path], 1) if path in state.labels else guess or ("", 0)
            rows.append(
                [*places[path], path, file.hash, label, round(sure, 2), path in state.labels]
            )
        return JSONResponse(rows)

    return router
