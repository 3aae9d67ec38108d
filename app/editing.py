"""Everything that an expert can change. Each call is one durable step that can be undone."""

import getpass
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from fieldmark.store.errors import InputError
from fieldmark.store.location import Store
from fieldmark.store.records import Change, Event, ImageFile, class_name
from fieldmark.store.tables import read_class_list

MAX_TEXT = 2000


class Editor:
    def __init__(self, store: Store, annotator: str | None = None, key: str | None = None) -> None:
        """A step with the `key` of a stored one is not stored again, so it is safe to retry."""
        self._store = store
        self._annotator = annotator or getpass.getuser()
        self._key = key

    def record(self, changes: Sequence[Change]) -> None:
        self._store.labels.record(changes, annotator=self._annotator, key=self._key)

    def label(
        self,
        labels: Mapping[str, str],
        *,
        rejected: Mapping[str, str] = {},
        second_opinion: bool = False,
        suggested: str | None = None,
        model: int | None = None,
    ) -> None:
        """`rejected` rules a class out for an image; `suggested` and `model` are what was shown."""
        changes = [
            Change("expert", self._file(path), class_name(name), None, suggested, model)
            for path, name in labels.items()
        ]
        changes += [
            Change("rejected", self._file(path), class_name(name))
            for path, name in rejected.items()
        ]
        self.record(changes + self._referrals(labels if second_opinion else ()))

    def set_aside(
        self,
        paths: Sequence[str],
        status: Literal["skipped", "unsure", "unusable"],
        *,
        note: str = "",
        second_opinion: bool = False,
    ) -> None:
        """A skipped image comes back last; the others wait in the grid."""
        state = self._store.labels.state()
        if status == "skipped":
            # Passing over an image is no reason to drop what is known of it.
            decisions = state.decisions
            paths = [p for p in paths if p not in decisions or decisions[p].status == "skipped"]
        changes = [Change(status, self._file(path), text=_short(note)) for path in paths]
        self.record(changes + self._referrals(paths if second_opinion else ()))

    def undo(self) -> list[Event]:
        """Take back this annotator's last step, and return what it had done."""
        return self._store.labels.step("undo", annotator=self._annotator, key=self._key)

    def redo(self) -> list[Event]:
        return self._store.labels.step("redo", annotator=self._annotator, key=self._key)

    def pin(self, paths: Iterable[str], *, pinned: bool = True) -> None:
        """Show these labelled images first among their class's examples."""
        labels = self._store.labels.state().labels
        changes = []
        for path in paths:
            if path not in labels:
                raise InputError(f"Label {path} before pinning it as an example.")
            changes.append(
                Change("pinned" if pinned else "unpinned", self._file(path), labels[path])
            )
        self.record(changes)

    def create_class(self, name: str) -> None:
        self.record([Change("created", label=self._unused(name))])

    def edit_class(
        self,
        name: str,
        *,
        new_name: str | None = None,
        description: str | None = None,
        parent: str | None = None,
    ) -> None:
        """Rename, describe or place a class. An empty description or parent removes it."""
        info = self._store.labels.state().classes[self._existing(name)]
        changes = []
        if description is not None and _short(description) != info.description:
            changes.append(Change("described", label=name, text=_short(description)))
        if parent is not None and parent.strip() != info.parent:
            changes.append(_placing(name, parent))
        if new_name is not None and class_name(new_name) != name:
            changes.append(Change("renamed", label=name, text=self._unused(new_name)))
        self.record(changes)

    def merge_class(self, name: str, *, into: str) -> None:
        if self._existing(name) == self._existing(into):
            raise InputError("Choose two different classes to merge.")
        self.record([Change("renamed", label=name, text=into)])

    def delete_class(self, name: str) -> None:
        """Its images become unlabelled."""
        self.record([Change("deleted", label=self._existing(name))])

    def load_classes(self, path: str | Path) -> int:
        """Add the classes listed in a file, and return how many it lists."""
        listed = read_class_list(Path(path))
        if not listed:
            raise InputError(f"{Path(path).name} lists no classes.")
        changes = []
        for name, info in listed.items():
            changes.append(Change("created", label=name))
            if info.description.strip():
                changes.append(Change("described", label=name, text=_short(info.description)))
            if info.parent.strip():
                changes.append(_placing(name, info.parent))
        self.record(changes)
        return len(listed)

    def _referrals(self, paths: Iterable[str]) -> list[Change]:
        return [Change("referred", self._file(path)) for path in paths]

    def _file(self, path: str) -> ImageFile:
        if (file := self._store.cache.file(path)) is None:
            raise InputError(f"{path!r} is not an image of this project.")
        return self._store.folder.hashed(file)

    def _existing(self, name: str) -> str:
        if name not in self._store.labels.state().classes:
            raise InputError(f"There is no class called {name!r}.")
        return name

    def _unused(self, name: str) -> str:
        if (name := class_name(name)) in self._store.labels.state().classes:
            raise InputError(f"There is already a class called {name!r}. To join two, merge them.")
        return name


def _placing(name: str, parent: str) -> Change:
    parent = class_name(parent) if parent.strip() else ""
    if parent == name:
        raise InputError(f"{name!r} cannot be its own parent.")
    return Change("placed", label=name, text=parent)


def _short(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"A note or description has at most {MAX_TEXT:,} characters.")
    return text.strip()
