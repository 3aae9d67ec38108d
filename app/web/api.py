"""The routes that the screens' scripts call."""

from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from fieldmark.app.project import Project
from fieldmark.app.screens import confidence, grid, label, overview, pictures
from fieldmark.app.screens import map as map_screen
from fieldmark.app.screens.assignments import Assignments
from fieldmark.app.web import actions


class Why(BaseModel):
    path: str
    label: int | str
    rather_than: int | str | None = None


def routes(project: Project, *, is_team: bool) -> APIRouter:
    router, store, live = APIRouter(prefix="/api"), project.store, project.live
    assignments = Assignments(store.cache if is_team else None)

    @router.get("/overview")
    def bar(request: Request) -> JSONResponse:
        assignments.renew(request.user)
        return JSONResponse(
            overview.overview(store) | {"annotator": request.user, "is_team": is_team}
        )

    @router.post("/actions")
    def deliver(delivery: actions.Delivery, request: Request) -> dict[str, dict[str, Any]]:
        return actions.deliver(project, request.user, delivery)

    @router.get("/images/{content_id}/{size}")
    def image(content_id: str, size: pictures.Size) -> Response:
        if (jpeg := pictures.jpeg_of(store, content_id, size)) is None:
            raise HTTPException(404)
        headers = {"Cache-Control": "private, max-age=31536000, immutable"}
        return Response(jpeg, media_type="image/jpeg", headers=headers)

    @router.post("/cards")
    def cards(hand: label.Hand, request: Request) -> JSONResponse:
        return JSONResponse(label.cards(live, assignments, request.user, hand))

    @router.post("/why")
    def why(question: Why) -> list[list[float]]:
        return project.saliency(question.path, question.label, question.rather_than).tolist()

    @router.post("/page")
    def page(asked: grid.PageRequest, request: Request) -> JSONResponse:
        return JSONResponse(grid.page(live, assignments, request.user, asked))

    @router.post("/checks/audit")
    def audit(sample: confidence.Sample, request: Request) -> None:
        confidence.start_check(live, request.user, sample)

    @router.post("/checks/proposal")
    def propose(bound: confidence.Bound) -> dict[str, Any] | None:
        return confidence.proposal(live, bound)

    @router.post("/checks/accept")
    def accept(bound: confidence.Bound, request: Request) -> None:
        confidence.start_accepting(live, request.user, bound)

    @router.post("/checks/stop")
    def stop(request: Request) -> None:
        confidence.stop_check(live, request.user)

    router.get("/filters")(lambda: grid.filter_choices(store))
    router.get("/map")(lambda: JSONResponse(map_screen.dots(live)))
    router.post("/why/prepare")(lambda: label.prepare_explanations(live))
    router.post("/jobs/retry")(lambda: overview.retry_jobs(store))
    router.post("/tuning/start")(lambda: confidence.start_tuning(live))
    router.post("/tuning/cancel")(lambda: confidence.cancel_tuning(live))
    router.post("/tuning/undo")(lambda: project.undo_finetune())
    return router
