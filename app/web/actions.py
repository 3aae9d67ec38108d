"""Where the browser's outbox delivers what the expert did."""

from collections import Counter
from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel

from fieldmark.app.editor import Editor
from fieldmark.app.project import Project
from fieldmark.store.errors import FieldmarkError, InputError
from fieldmark.store.records import Event

PHRASES = {
    "expert": "labelling {images} as {label}",
    "imported": "importing labels for {images}",
    "accepted": "accepting {images}",
    "confirmed": "confirming {images} as {label}",
    "revoked": "revoking the accepted labels",
    "noted": "importing columns for {images}",
    "skipped": "skipping {images}",
    "unsure": "marking {images} as unsure",
    "unusable": "marking {images} as not usable",
    "rejected": "ruling out {label} for {images}",
    "pinned": "pinning {images}",
    "unpinned": "unpinning {images}",
    "created": "adding {label}",
    "deleted": "deleting the class {label}",
    "renamed": "turning {label} into {text}",
}


class Action(BaseModel):
    key: str
    kind: Literal[
        "label",
        "confirm",
        "skipped",
        "unsure",
        "unusable",
        "pin",
        "unpin",
        "critical",
        "ordinary",
        "revoke",
        "undo",
        "redo",
    ]
    name: str = ""
    labels: dict[str, str] = {}
    rejected: dict[str, str] = {}
    paths: list[str] = []
    note: str = ""
    second_opinion: bool = False
    suggested: str | None = None
    model: int | None = None


class Delivery(BaseModel):
    project: str
    annotator: str
    actions: list[Action]


def routes(project: Project) -> APIRouter:
    router = APIRouter()

    @router.post("/actions")
    def deliver(delivery: Delivery, request: Request) -> dict[str, dict[str, Any]]:
        """An answer for each action that need not be sent again, by key."""
        if (delivery.project, delivery.annotator) != (project.id, request.user):
            raise FieldmarkError("Another project or user now answers at this address.")
        answers = {}
        for action in delivery.actions:
            try:
                answers[action.key] = _carry_out(project.editor(request.user, action.key), action)
            except InputError as error:
                answers[action.key] = {"refused": str(error)}
        return answers

    return router


def _carry_out(editor: Editor, action: Action) -> dict[str, Any]:
    match action.kind:
        case "label":
            editor.label(
                action.labels,
                rejected=action.rejected,
                second_opinion=action.second_opinion,
                suggested=action.suggested,
                model=action.model,
            )
        case "skipped" | "unsure" | "unusable":
            editor.set_aside(
                action.paths, action.kind, note=action.note, second_opinion=action.second_opinion
            )
        case "confirm":
            editor.confirm(action.labels)
        case "critical" | "ordinary":
            editor.edit_class(action.name, critical=action.kind == "critical")
        case "revoke":
            editor.revoke_accepted()
        case "pin" | "unpin":
            editor.pin(action.paths, pinned=action.kind == "pin")
        case "undo" | "redo":
            events = editor.undo() if action.kind == "undo" else editor.redo()
            paths = {event.path for event in events if event.path}
            return {"step": _describe(events), "path": paths.pop() if len(paths) == 1 else None}
    return {}


def _describe(events: list[Event]) -> str | None:
    if not events:
        return None
    kinds = Counter(event.kind for event in events if event.kind != "referred")
    kind, count = kinds.most_common()[0]
    alike = [event for event in events if event.kind == kind]
    labels = {event.label for event in alike}
    return PHRASES.get(kind, "changing {label}").format(
        images=f"{count:,} images" if count > 1 else alike[0].path,
        label=alike[0].label if len(labels) == 1 else f"{len(labels):,} classes",
        text=alike[0].text,
    )
