"""What events add up to: for one item, and for the classes. Every rule on who wins is here.

Each is applied to the events that stand, oldest first, so it holds after any undo or redo too.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from fieldmark.store.records import TRUSTED, loosely

A_PERSONS_WORD = ("expert", "unusable")
BOX_DELETED = "The box should be deleted."
NAMES_FOR_NOTHING = ("empty", "blank", "nothing here")


class ItemEvent(NamedTuple):
    kind: str
    class_id: int | None
    class_now: int | None
    """What that class stands for today. None if it was deleted."""
    text: str
    believed: int | None
    action: int
    is_import: bool
    annotator: str
    at: str


@dataclass(slots=True)
class ItemState:
    """The columns of `items` that the log decides."""

    status: str | None = None
    class_id: int | None = None
    annotator: str | None = None
    at: str | None = None
    action: int | None = None
    note: str = ""
    confidence: float | None = None
    is_confirmed: bool = False
    other_annotator: str | None = None
    """Another expert who has spoken on it, and what they said."""
    other_status: str | None = None
    other_class: int | None = None
    is_disputed: bool = False
    first_opinion: int | None = None
    """What two experts said, before any review settled it."""
    second_opinion: int | None = None
    referred_by: str | None = None
    passed_by: str = "[]"
    """Who has skipped it since it was referred, as JSON."""
    pinned_as: int | None = None
    pinned_in: int | None = None
    rejected: str | None = None
    columns: str | None = None
    is_released: bool = False
    """An expert has said whether the picture that took its place is the same one."""
    distinct_in: str | None = None
    """The actions that said of a group with it that they are not duplicates, as JSON."""
    presence: str | None = None
    """For a box: 'there' or 'removed', and None if adding it was undone."""
    detection: str | None = None
    """What a detector said of the box, as JSON."""


def item_state(events: Iterable[ItemEvent]) -> ItemState:
    state, rejected, columns = ItemState(), set[int](), dict[str, str]()
    for event in events:
        match event.kind:
            case "boxed" | "expert" | "imported" | "accepted" if (
                event.is_import and state.presence == "removed"
            ):
                pass
            case "boxed":
                state.presence, state.detection = "there", event.text or state.detection
            case "removed" if _overlooks_label(state, event):
                _set_aside(state, event._replace(kind="unusable", text=BOX_DELETED))
            case "removed":
                state = ItemState(presence="removed")
            case "skipped" if state.presence == "removed":
                pass
            case "skipped" if state.referred_by not in (None, event.annotator):
                state.passed_by = json.dumps([*json.loads(state.passed_by), event.annotator])
            case "expert" | "imported" | "accepted" | "confirmed" | "skipped":
                _answer(state, event)
            case "unsure" | "unusable":
                _set_aside(state, event)
            case "carried":
                kind, annotator, at, text = json.loads(event.text)
                _answer(state, event._replace(kind=kind, annotator=annotator, at=at, text=text))
            case "released":
                state.is_released = True
            case "distinct":
                earlier = json.loads(state.distinct_in or "[]")
                state.distinct_in = json.dumps([*earlier, event.action])
            case "revoked" if state.status == "accepted":
                _clear(state)
            case "noted":
                columns |= json.loads(event.text)
            # "Not A" does not mean "not B" once A is merged into B.
            case "rejected" if event.class_now and event.class_now == event.class_id:
                rejected.add(event.class_now)
            case "referred":
                state.referred_by, state.passed_by = event.annotator, "[]"
            case "pinned":
                state.pinned_as, state.pinned_in = event.class_now, event.action
            case "unpinned":
                state.pinned_as = None
    differs = state.other_annotator and state.other_class != state.class_id
    state.is_disputed = bool(differs and state.class_id and not state.is_confirmed)
    state.rejected = json.dumps(sorted(rejected)) if rejected else None
    state.columns = json.dumps(columns) if columns else None
    return state


def overrules(status: str, standing: str | None, *, is_import: bool) -> bool:
    """Whether an answer takes the place of the one that stands."""
    if status == "skipped":
        return standing in (None, "skipped")
    if status == "accepted":
        return standing not in (*A_PERSONS_WORD, *TRUSTED)
    return standing not in A_PERSONS_WORD or not (is_import or status == "imported")


def _answer(state: ItemState, event: ItemEvent) -> None:
    is_confirmed = event.kind == "confirmed"
    status = "expert" if is_confirmed else event.kind
    if not overrules(status, state.status, is_import=event.is_import):
        return
    if event.class_id and not event.class_now:
        _clear(state)
        return
    if state.status != "expert":
        state.other_annotator = state.other_status = state.other_class = None
    elif state.annotator != event.annotator:
        state.other_annotator, state.other_status = state.annotator, state.status
        state.other_class = state.class_id
    if state.other_class and event.kind == "expert" and not state.is_confirmed:
        state.first_opinion, state.second_opinion = state.other_class, event.class_now
    # An answer outlasts the import that brought its box, and a removal that it had not seen.
    state.presence = "there" if status != "skipped" else state.presence
    state.status, state.class_id, state.is_confirmed = status, event.class_now, is_confirmed
    state.annotator, state.at, state.action = event.annotator, event.at, event.action
    state.note, state.confidence, state.is_released = event.text or "", 1.0, False
    if status == "accepted":
        state.note, state.confidence = "", float(event.text) if event.text else None
    elif status != "skipped" and state.referred_by != event.annotator:
        state.referred_by = None


def _overlooks_label(state: ItemState, event: ItemEvent) -> bool:
    is_asked = state.referred_by not in (None, event.annotator)
    is_unseen = is_asked if event.believed is None else event.believed != state.action
    return is_unseen and state.status == "expert" and state.annotator != event.annotator


def _set_aside(state: ItemState, event: ItemEvent) -> None:
    """Somebody who has not seen a colleague's label can dispute it, but not take it away."""
    if not _overlooks_label(state, event):
        _answer(state, event)
        return
    state.other_annotator, state.other_status, state.other_class = event.annotator, event.kind, None
    state.note, state.is_confirmed, state.referred_by = event.text or "", False, None


def _clear(state: ItemState) -> None:
    state.status = state.class_id = state.annotator = state.at = state.action = None


@dataclass(frozen=True)
class ClassState:
    """The columns of `classes` that the log decides."""

    name: str
    description: str = ""
    parent: str = ""
    is_critical: bool = False
    stands_for: int | None = None
    scientific_name: str = ""
    taxon_id: str = ""
    is_nothing: bool = False


def class_states(
    first_names: Mapping[int, str], events: Iterable[tuple[str, int, str]]
) -> dict[int, ClassState]:
    """From the classes in use, oldest first, and each edit's kind, class and text."""
    classes = {
        own: ClassState(name, stands_for=own, is_nothing=loosely(name) in NAMES_FOR_NOTHING)
        for own, name in first_names.items()
    }
    for kind, own, text in events:
        # An undo or a redo can leave an edit of a class that is gone by then.
        if (now := classes[own]).stands_for != own:
            continue
        match kind:
            case "described":
                classes[own] = replace(now, description=text)
            case "placed":
                classes[own] = replace(now, parent=text)
            case "flagged" | "unflagged":
                classes[own] = replace(now, is_critical=kind == "flagged")
            case "named":
                classes[own] = replace(now, scientific_name=text)
            case "identified":
                classes[own] = replace(now, taxon_id=text)
            case "voided" | "unvoided":
                classes[own] = replace(now, is_nothing=kind == "voided")
            case "renamed":
                classes[own] = replace(now, name=text)
                _rename_parent(classes, now.name, text)
            case "merged" if into := classes[int(text)].stands_for:
                _succeed(classes, own, into)
            case "deleted":
                _succeed(classes, own, None)
    # An undo can bring back a name that a colleague has used since. One name is one class.
    by_name: dict[str, int] = {}
    for own in [own for own, now in classes.items() if now.stands_for == own]:
        _succeed(classes, own, by_name.setdefault(classes[own].name, own))
    return classes


def _succeed(classes: dict[int, ClassState], old: int, new: int | None) -> None:
    """Merge a class into another, or with none, delete it."""
    if old == new:
        return
    gone = classes[old]
    if new:
        kept = classes[new]
        classes[new] = replace(
            kept,
            description=kept.description or gone.description,
            parent=kept.parent or gone.parent,
            is_critical=kept.is_critical or gone.is_critical,
            scientific_name=kept.scientific_name or gone.scientific_name,
            taxon_id=kept.taxon_id or gone.taxon_id,
        )
    classes |= {
        own: replace(c, stands_for=new) for own, c in classes.items() if c.stands_for == old
    }
    _rename_parent(classes, gone.name, classes[new].name if new else "")


def _rename_parent(classes: dict[int, ClassState], old: str, new: str) -> None:
    children = {own: child for own, child in classes.items() if child.parent == old}
    classes |= {own: replace(c, parent="" if c.name == new else new) for own, c in children.items()}
