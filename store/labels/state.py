"""What the events of the label log add up to."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import cast

from fieldmark.store.labels.checks import Audit, Draw
from fieldmark.store.records import TRUSTED, ClassInfo, Decision, Event, Status

NO_INFO = ClassInfo()


@dataclass(frozen=True, eq=False)
class LabelState:
    """Never changes once handed out, so threads can share it."""

    decisions: dict[str, Decision] = field(default_factory=dict)
    """By path, oldest first."""
    classes: dict[str, ClassInfo] = field(default_factory=dict)
    rejected: dict[str, frozenset[str]] = field(default_factory=dict)
    """The classes that an expert has ruled out for each path."""
    referred: dict[str, str] = field(default_factory=dict)
    """Who is waiting for a second opinion on each path."""
    opinions: dict[str, tuple[str, str]] = field(default_factory=dict)
    """What two experts said of each path, before any review settled it."""
    columns: dict[str, dict[str, str]] = field(default_factory=dict)
    """The extra columns that tables brought for each path, such as site or camera."""
    audits: dict[int, Audit] = field(default_factory=dict)
    """By the action that opened them, oldest first."""

    @property
    def open_audit(self) -> Audit | None:
        latest = next(reversed(self.audits.values()), None)
        return latest if latest and latest.outcome is None else None

    @cached_property
    def awaited(self) -> dict[str, int]:
        """The images of the open audit that have no answer yet, and their place in it."""
        audit = self.open_audit
        if audit is None:
            return {}
        return {path: place for place, path in enumerate(audit.sample) if path not in audit.answers}

    @cached_property
    def labels(self) -> dict[str, str]:
        return {path: d.label for path, d in self.decisions.items() if d.label}

    @cached_property
    def accepted_count(self) -> int:
        return sum(decision.status == "accepted" for decision in self.decisions.values())

    @cached_property
    def counts(self) -> Counter[str]:
        """The labels in each class, accepted ones apart."""
        return Counter(d.label for d in self.decisions.values() if d.label and d.status in TRUSTED)

    @cached_property
    def teaching_labels(self) -> dict[str, str]:
        """What a model may learn from. A label that names only a parent would blur its classes."""
        parents = {info.parent for info in self.classes.values()}
        return {
            path: d.label
            for path, d in self.decisions.items()
            if d.label and d.status in TRUSTED and d.label not in parents
        }

    def after(self, events: Iterable[Event]) -> "LabelState":
        state = LabelState(*(getattr(self, part.name).copy() for part in fields(self)))
        for event in events:
            state._apply(event)
        return state

    def _apply(self, event: Event) -> None:
        kind, path, label, text, annotator, *_ = event
        info = self.classes.get(label, NO_INFO)
        match kind:
            case "expert" | "imported" | "accepted" | "skipped" | "unsure" | "unusable":
                self._decide(event)
            case "confirmed":
                self._decide(event._replace(kind="expert"), is_confirmed=True)
            case "revoked":
                for path, decision in list(self.decisions.items()):
                    if decision.status == "accepted":
                        del self.decisions[path]
            case "noted":
                self.columns[path] = self.columns.get(path, {}) | json.loads(text)
            case "rejected":
                self.rejected[path] = self.rejected.get(path, frozenset()) | {label}
            case "referred":
                self.referred[path] = annotator
            case "pinned" | "unpinned":
                others = tuple(pin for pin in info.pinned if pin != path)
                pinned = (*others, path) if kind == "pinned" else others
                self.classes[label] = info._replace(pinned=pinned)
            case "created":
                self.classes[label] = info
            case "described":
                self.classes[label] = info._replace(description=text)
            case "placed":
                self.classes[label] = info._replace(parent=text)
            case "flagged" | "unflagged":
                self.classes[label] = info._replace(is_critical=kind == "flagged")
            case "renamed":
                self._replace_class(label, text)
            case "deleted":
                self._replace_class(label, None)
            case "opened":
                self.audits[event.action] = Audit.opened_by(event, self.classes)
            case "drawn":
                self.audits[event.action].sample[path] = Draw(**json.loads(text))
            case "closed":
                action, outcome = json.loads(text)
                self.audits[action] = replace(self.audits[action], outcome=outcome)

    def _decide(self, event: Event, *, is_confirmed: bool = False) -> None:
        kind, path, label, text, annotator, at, action, content = event
        before, earlier = self.decisions.get(path), None
        note, confidence = text or "", cast(float | None, 1.0)
        if kind == "accepted":
            # A guess never replaces a person's word, even one given in the same instant.
            if before and before.status in (*TRUSTED, "unusable"):
                return
            note, confidence = "", float(text) if text else None
        if before and before.status == "expert" and before.label:
            is_same_voice = before.annotator == annotator
            earlier = before.earlier if is_same_voice else (before.annotator, before.label)
            if earlier and kind == "expert" and not (is_confirmed or before.is_confirmed):
                self.opinions[path] = (earlier[1], label)
        self.decisions.pop(path, None)
        status = cast(Status, kind)
        self.decisions[path] = Decision(
            status, label, annotator, at, action, content, note, confidence, earlier, is_confirmed
        )
        for opened, audit in self.audits.items() if kind != "accepted" else ():
            if path in audit.sample:
                self.audits[opened] = audit.with_answer(path, self.decisions[path])
        if label and label not in self.classes:
            self.classes[label] = NO_INFO
        if self.referred.get(path, annotator) != annotator:
            del self.referred[path]

    def _replace_class(self, old: str, new: str | None) -> None:
        """Rename, merge into an existing class, or with no new name, delete."""
        # "Not A" does not mean "not B" when A is merged into B.
        is_rename = new not in self.classes
        gone = self.classes.pop(old, ClassInfo())
        if new:
            kept = self.classes.get(new, ClassInfo())
            self.classes[new] = ClassInfo(
                kept.description or gone.description,
                kept.parent or gone.parent,
                kept.pinned + gone.pinned,
                kept.is_critical or gone.is_critical,
            )
            for name, info in self.classes.items():
                if info.parent == old:
                    self.classes[name] = info._replace(parent="" if name == new else new)
        for path, decision in list(self.decisions.items()):
            if decision.earlier and decision.earlier[1] == old:
                earlier = (decision.earlier[0], new) if new else None
                self.decisions[path] = decision = decision._replace(earlier=earlier)
            if decision.label == old and new:
                self.decisions[path] = decision._replace(label=new)
            elif decision.label == old:
                del self.decisions[path]
        for path, (first, second) in list(self.opinions.items()):
            if old in (first, second) and new:
                self.opinions[path] = (
                    new if first == old else first,
                    new if second == old else second,
                )
            elif old in (first, second):
                del self.opinions[path]
        for action, audit in self.audits.items():
            self.audits[action] = audit.with_class_replaced(old, new)
        for path, names in self.rejected.items():
            if old in names:
                self.rejected[path] = names - {old} | ({new} if new and is_rename else set())
