"""Everything that an expert can change. Each call is one durable step that can be undone."""

import getpass
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError, StorageError
from fieldmark.store.records import Change, Event, ImageFile, class_name

MAX_TEXT = 2000


class Editor:
    def __init__(self, store: Store, annotator: str | None = None, key: str | None = None) -> None:
        """A step with the `key` of a stored one is not stored again, so it is safe to retry."""
        self._store = store
        self.annotator = annotator or getpass.getuser()
        self._key = key

    def record(self, changes: Sequence[Change]) -> None:
        self._store.labels.record(changes, annotator=self.annotator, key=self._key)
        if self._store.labels.state().open_audit:
            from fieldmark.app.quality.accepting import settle

            settle(self._store, self.annotator)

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
            Change("expert", file, class_name(labels[file.path]), None, suggested, model)
            for file in self._files(labels)
        ]
        changes += [
            Change("rejected", file, class_name(rejected[file.path]))
            for file in self._files(rejected)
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
        changes = []
        for file in self._files(paths):
            before = state.decisions.get(file.path)
            # Passing over an image is no reason to drop what is known of it.
            if status != "skipped" or before is None or before.status == "skipped":
                changes.append(Change(status, file, text=_short(note)))
            elif file.path in state.awaited:
                changes.append(Change("unsure", file, text=before.note))
        self.record(changes + self._referrals(paths if second_opinion and changes else ()))

    def confirm(self, labels: Mapping[str, str]) -> None:
        """Label after a second look, which takes the images off the Review screen."""
        files = self._files(labels)
        self.record([Change("confirmed", file, class_name(labels[file.path])) for file in files])

    def revoke_accepted(self) -> None:
        """Make every accepted image unlabelled again."""
        if any(d.status == "accepted" for d in self._store.labels.state().decisions.values()):
            self.record([Change("revoked")])

    def undo(self) -> list[Event]:
        """Take back this annotator's last step, and return what it had done."""
        return self._store.labels.step("undo", annotator=self.annotator, key=self._key)

    def redo(self) -> list[Event]:
        return self._store.labels.step("redo", annotator=self.annotator, key=self._key)

    def pin(self, paths: Iterable[str], *, pinned: bool = True) -> None:
        """Show these labelled images first among their class's examples."""
        labels = self._store.labels.state().labels
        changes = []
        for file in self._files(paths):
            if file.path not in labels:
                raise InputError(f"Label {file.path} before pinning it as an example.")
            changes.append(Change("pinned" if pinned else "unpinned", file, labels[file.path]))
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
        critical: bool | None = None,
    ) -> None:
        """An empty description or parent removes it. A `critical` class is never accepted."""
        info = self._store.labels.state().classes[self._existing(name)]
        changes = []
        if description is not None and _short(description) != info.description:
            changes.append(Change("described", label=name, text=_short(description)))
        if parent is not None and parent.strip() != info.parent:
            changes.append(_placing(name, parent))
        if critical is not None and critical != info.is_critical:
            changes.append(Change("flagged" if critical else "unflagged", label=name))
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
        from fieldmark.store.formats.tables import read_class_list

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
        return [Change("referred", file) for file in self._files(paths)]

    def _files(self, paths: Iterable[str]) -> list[ImageFile]:
        paths = list(paths)
        files = self._store.cache.files_at(map(str, paths)) if paths else {}
        if paths and not files and not self._store.cache.is_scanned():
            # Not the answer's fault, so a browser keeps it and tries again.
            raise StorageError("The list of images is not made yet. Scan or index the folder.")
        for path in paths:
            if path not in files:
                raise InputError(f"{path!r} is not an image of this project.")
        return [self._store.folder.hashed(files[path]) for path in paths]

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
