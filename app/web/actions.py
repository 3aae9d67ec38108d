"""Where the browser's outbox delivers what the expert did."""

from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Literal

from pydantic import BaseModel

from fieldmark.app.editor import ClassId, Editor, Event, Label, Shown
from fieldmark.app.project import Project
from fieldmark.app.screens.surroundings import item_to_show
from fieldmark.store.boxes import parse_item, spoken
from fieldmark.store.errors import FieldmarkError, InputError
from fieldmark.store.words import counted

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
    "renamed": "renaming a class to {text}",
    "merged": "merging {label} into {text}",
    "boxed": "adding {images}",
    "removed": "deleting {images}",
    "moved": "moving {images}",
    "carried": "keeping the old label for {images}",
    "distinct": "saying that {images} are not duplicates",
    "released": "answering for the replaced {images}",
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
        "same",
        "new",
        "distinct",
        "keep",
        "nothing",
        "draw",
        "move",
        "erase",
        "undo",
        "redo",
    ]
    name: int | str = ""
    """A class is given by its id, or by its name if it is new."""
    labels: dict[str, int | str] = {}
    rejected: dict[str, int | str] = {}
    paths: list[str] = []
    unless_answered: list[str] = []
    """Those of a burst that were open on the screen. Any that has an answer by now keeps it."""
    kept: str = ""
    box: tuple[float, float, float, float] = (0, 0, 0, 0)
    note: str = ""
    second_opinion: bool = False
    suggested: str | None = None
    model: int | None = None
    pictures: dict[str, str] = {}
    """This and the rest are as in `Shown`."""
    decisions: dict[str, int] = {}
    check: int | None = None


class Delivery(BaseModel):
    project: str
    annotator: str
    actions: list[Action]


def deliver(project: Project, annotator: str, delivery: Delivery) -> dict[str, dict[str, Any]]:
    """An answer for each action that need not be sent again, by key."""
    if (delivery.project, delivery.annotator) != (project.store.id, annotator):
        raise FieldmarkError("Another project or user now answers at this address.")
    answers = {}
    for action in delivery.actions:
        shown = Shown(action.pictures, action.decisions, action.check)
        editor = project.editor(annotator, action.key, shown)
        try:
            with project.store.log.transaction() if action.unless_answered else nullcontext():
                spared = _spare_answered(project, action)
                answers[action.key] = spared | _carry_out(project, editor, action)
        except InputError as error:
            answers[action.key] = {"refused": str(error)}
    return answers


def _spare_answered(project: Project, action: Action) -> dict[str, str]:
    """Take out of the action what a colleague or another tab has answered meanwhile, and say so."""
    if not action.unless_answered or project.store.log.has(action.key):
        return {}
    decisions = project.store.state.decisions(action.unless_answered)
    spared = [item for item, said in decisions.items() if said.status != "skipped"]
    action.labels = {item: own for item, own in action.labels.items() if item not in spared}
    action.paths = [item for item in action.paths if item not in spared]
    told = f"Meanwhile, {_named(spared)} of that burst got another answer, which stands."
    return {"notice": told} if spared else {}


def _named(items: Sequence[str]) -> str:
    if len(items) == 1:
        return spoken(items[0])
    are_boxes = all(parse_item(item)[1] for item in items)
    return counted(len(items), "box", "boxes") if are_boxes else counted(len(items), "image")


def _class(given: int | str) -> Label:
    return ClassId(given) if isinstance(given, int) else given


def _carry_out(project: Project, editor: Editor, action: Action) -> dict[str, Any]:
    labels = {item: _class(label) for item, label in action.labels.items()}
    if action.kind == "nothing":
        labels = dict.fromkeys(action.paths, editor.nothing())
    match action.kind:
        case "label" | "nothing":
            disputed = editor.label(
                labels,
                rejected={item: _class(label) for item, label in action.rejected.items()},
                second_opinion=action.second_opinion,
                suggested=action.suggested,
                model=action.model,
            )
            for item, said in list(disputed.items())[:1]:
                more = f" and {len(disputed) - 1:,} more" if len(disputed) > 1 else ""
                what = f"{spoken(item)} as {said.label}{more}"
                told = f"Meanwhile, {said.annotator} had labelled {what}."
                return {"notice": f"{told} Your answer stands, and Review lists both."}
        case "skipped" | "unsure" | "unusable":
            editor.set_aside(
                action.paths, action.kind, note=action.note, second_opinion=action.second_opinion
            )
        case "draw":
            editor.add_boxes({path: [action.box] for path in action.paths})
        case "move":
            editor.move_box("".join(action.paths), action.box)
        case "erase":
            editor.remove_boxes(action.paths)
        case "confirm":
            editor.confirm(labels)
        case "distinct":
            editor.tell_apart(action.paths)
        case "keep":
            editor.keep_one(action.kept, of=action.paths)
        case "critical" | "ordinary":
            editor.edit_class(_class(action.name), critical=action.kind == "critical")
        case "revoke":
            editor.revoke_accepted()
        case "same" | "new":
            editor.resolve_replaced(action.paths, same_picture=action.kind == "same")
        case "pin" | "unpin":
            editor.pin(action.paths, pinned=action.kind == "pin")
        case "undo" | "redo":
            events = editor.undo() if action.kind == "undo" else editor.redo()
            return {
                "step": _describe(events),
                "path": item_to_show(project.store, events),
                "has_changed_boxes": any(event.kind in ("boxed", "removed") for event in events),
            }
    return {}


def _describe(events: list[Event]) -> str | None:
    if not events:
        return None
    kinds = Counter(event.kind for event in events if event.kind != "referred")
    kind = "boxed" if kinds["boxed"] else kinds.most_common()[0][0]
    alike = [event for event in events if event.kind == kind]
    if kind == "boxed" and any(e.kind == "removed" and parse_item(str(e.path))[1] for e in events):
        kind = "moved"
    labels = {event.label for event in alike}
    return PHRASES.get(kind, "changing {label}").format(
        images=_named([event.path or "" for event in alike]),
        label=alike[0].label if len(labels) == 1 else f"{len(labels):,} classes",
        text=alike[0].text,
    )
