"""What the events of the label log add up to."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

from fieldmark.store.records import TRUSTED, ClassInfo, Decision, Event, Status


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

    @cached_property
    def labels(self) -> dict[str, str]:
        return {path: d.label for path, d in self.decisions.items() if d.label}

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.labels.values())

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
        state = LabelState(
            dict(self.decisions), dict(self.classes), dict(self.rejected), dict(self.referred)
        )
        for event in events:
            state._apply(event)
        return state

    def _apply(self, event: Event) -> None:
        kind, path, label, text, annotator, _ = event
        info = self.classes.get(label, ClassInfo())
        match kind:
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
            case "renamed":
                self._replace_class(label, text)
            case "deleted":
                self._replace_class(label, None)
            case _:
                self._decide(event)

    def _decide(self, event: Event) -> None:
        kind, path, label, note, annotator, at = event
        before = self.decisions.pop(path, None)
        dissent = None
        if before and before.status == "expert" and before.label and before.label != label:
            dissent = (before.annotator, before.label) if before.annotator != annotator else None
        self.decisions[path] = Decision(
            cast(Status, kind), label, annotator, at, note or "", dissent
        )
        if label and label not in self.classes:
            self.classes[label] = ClassInfo()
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
            )
            for name, info in self.classes.items():
                if info.parent == old:
                    self.classes[name] = info._replace(parent="" if name == new else new)
        for path, decision in list(self.decisions.items()):
            if decision.label == old and new:
                self.decisions[path] = decision._replace(label=new)
            elif decision.label == old:
                del self.decisions[path]
        for path, names in self.rejected.items():
            if old in names:
                self.rejected[path] = names - {old} | ({new} if new and is_rename else set())
