"""Map: what is in here that I have not seen?"""

import numpy as np
from fastapi import APIRouter
from fastapi.responses import JSONResponse

from fieldmark.app.mapping import map_places
from fieldmark.app.project import Project

MOST_DOTS = 30_000


def routes(project: Project) -> APIRouter:
    router = APIRouter()

    @router.get("/map")
    def dots() -> JSONResponse:
        """Rows of x, y, path, id, class, confidence and whether labelled. Null until drawn."""
        advice, places = project.advice(), map_places(project.store)
        if advice is None or places is None or len(places) != len(advice.model.paths):
            return JSONResponse(None)
        ids = {file.path: file.hash for file in project.store.cache.files()}
        labels = advice.state.labels
        rows = []
        for row in np.random.default_rng(0).permutation(len(places))[:MOST_DOTS].tolist():
            path = advice.model.paths[row]
            label, sure = (labels[path], 1) if path in labels else advice.guesses.get(path, ("", 0))
            x, y = (round(float(value), 4) for value in places[row])
            rows.append([x, y, path, ids.get(path), label, round(sure, 2), path in labels])
        return JSONResponse(rows)

    return router
