"""Everything that an expert can change. Each call is one durable step that can be undone."""

import getpass
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from fieldmark.app import quality
from fieldmark.store import formats
from fieldmark.store.boxes import Box, spoken
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError, StorageError, file_errors
from fieldmark.store.finding import find_files, notice_changes
from fieldmark.store.labels.classes import Class
from fieldmark.store.labels.log import Event
from fieldmark.store.records import (
    TRUSTED,
    Change,
    ClassEdit,
    ClassId,
    Decision,
    ImageFile,
    class_name,
)

MAX_TEXT = 2000
NOTHING = ("empty", "nothing here")
Label = str | ClassId
Sides = Sequence[float]
"""x, y, width and height, as shares of the upright image."""


class Shown(NamedTuple):
    """What was on a screen when an answer was given."""

    pictures: Mapping[str, str]
    """Each item's content, which still tells it if files have moved since."""
    decisions: Mapping[str, int]
    """The action behind each item's decision, or 0 if it had none."""
    check: int | None
    """The check that it was shown for, without any guess."""


class Editor:
    def __init__(
        self,
        store: Store,
        annotator: str | None = None,
        key: str | None = None,
        shown: Shown | None = None,
    ) -> None:
        """A step with the `key` of a stored one is not stored again, so it is safe to retry."""
        self._store = store
        self.annotator = annotator or getpass.getuser()
        self._key = key
        self._shown = shown

    def label(
        self,
        labels: Mapping[str, Label],
        *,
        rejected: Mapping[str, Label] = {},
        second_opinion: bool = False,
        suggested: str | None = None,
        model: int | None = None,
    ) -> dict[str, Decision]:
        """`rejected` rules a class out for an item; `suggested` and `model` are what was shown.

        Returns the colleagues' decisions that were not on show, and that these now dispute.
        """
        with self._step([*labels, *rejected]) as (changes, files):
            changes += self._as_shown(
                {
                    item: Change("expert", files[item], _tidy(label), None, suggested, model)
                    for item, label in labels.items()
                }
            )
            changes += [Change("rejected", files[item], _tidy(c)) for item, c in rejected.items()]
            changes += [Change("referred", files[item]) for item in labels if second_opinion]
            before = self._store.state.decisions(labels) if self._shown else {}
        after = self._store.state.decisions(before) if before else {}
        return {
            item: said
            for item, said in before.items()
            if item in after and after[item].dissent and self._hid(item, said)
        }

    def nothing(self) -> Label:
        """The class for an empty frame or a box around nothing, which its first label makes."""
        if known := (classes := self._store.state.classes()).nothing:
            return known.id
        return NOTHING[1] if classes.get(NOTHING[0]) else NOTHING[0]

    def label_nothing(self, items: Iterable[str]) -> None:
        self.label(dict.fromkeys(items, self.nothing()))

    def add_boxes(self, boxes: Mapping[str, Iterable[Sides]]) -> list[str]:
        """By the path of each frame. Returns the names of the new items."""
        with self._step(boxes) as (changes, files):
            decisions, classes = self._store.state.decisions(files), self._store.state.classes()
            drawn = [files[path]._replace(box=_box(own)) for path in files for own in boxes[path]]
            changes += [Change("boxed", file) for file in drawn]
            for path, said in decisions.items():
                # The expert has found something in it after all.
                if said.label and classes[said.label].is_nothing and not files[path].box:
                    changes.append(Change("removed", files[path]))
        return [file.item for file in drawn]

    def move_box(self, item: str, box: Sides) -> str:
        """Its label and columns move with it. Returns its new name."""
        with self._step([item]) as (changes, files):
            old, state = _boxed(files[item]), self._store.state
            if (new := old._replace(box=_box(box))) != old:
                said = state.decisions([old.item]).get(old.item)
                changes += [Change("removed", old), Change("boxed", new)]
                changes += _carried(new, said, state.columns_of(old.item))
        return new.item

    def remove_boxes(self, items: Iterable[str]) -> None:
        """With their labels. A frame that loses its last box is an item again."""
        with self._step(items) as (changes, files):
            removals = {item: Change("removed", _boxed(file)) for item, file in files.items()}
            # To delete a box is no answer to a check.
            changes += [change._replace(check=None) for change in self._as_shown(removals)]

    def set_aside(
        self,
        paths: Sequence[str],
        status: Literal["skipped", "unsure", "unusable"],
        *,
        note: str = "",
        second_opinion: bool = False,
    ) -> None:
        """A skipped item comes back last; the others wait in the grid."""
        if status not in ("skipped", "unsure", "unusable"):
            raise InputError(f"An image is skipped, unsure or unusable, not {status!r}.")
        with self._step(paths := list(paths)) as (changes, files):
            decisions, awaited = self._store.state.decisions(paths), self._store.checks.awaited()
            for item in paths:
                now = decisions.get(item)
                is_asked = not now or now.status == "skipped" or now.referred_by or item in awaited
                # Passing over what is settled changes nothing, so it is no step to undo.
                if status != "skipped" or is_asked:
                    changes += self._as_shown(
                        {item: Change(status, files[item], None, _short(note))}
                    )
                    changes += [Change("referred", files[item])] * second_opinion

    def confirm(self, labels: Mapping[str, Label]) -> None:
        """Label after a second look, which takes the items off the Review screen."""
        with self._step(labels) as (changes, files):
            changes += [Change("confirmed", files[item], _tidy(c)) for item, c in labels.items()]

    def resolve_replaced(self, paths: Iterable[str], *, same_picture: bool) -> None:
        """Say whether the files at these paths show what was labelled there before."""
        with self._step(paths) as (changes, files):
            held = [old for old in self._store.state.replaced() if old.picture.path in files]
            changes += [Change("released", old.picture) for old in held]
            newest = {old.picture.path: old.picture for old in held if same_picture}
            for path, picture in newest.items():
                for box, detection in self._store.state.boxes_left_behind(picture):
                    changes.append(Change("boxed", files[path]._replace(box=box), text=detection))
            for picture, said, columns in held:
                if picture.path in newest and picture.hash == newest[picture.path].hash:
                    now = files[picture.path]._replace(box=picture.box)
                    changes += _carried(now, said, columns)

    def tell_apart(self, paths: Iterable[str]) -> None:
        """Say that these look-alikes are not duplicates of each other."""
        with self._step(paths) as (changes, files):
            changes += [Change("distinct", file) for file in files.values()]

    def keep_one(self, kept: str, *, of: Iterable[str]) -> None:
        """The other duplicates become not usable. If `kept` has no label, it takes their one."""
        with self._step([kept, *of]) as (changes, files):
            said = self._store.state.decisions(file.item for file in files.values())
            labels = {item: d.label for item, d in said.items() if d.status in TRUSTED}
            own = files.pop(kept)
            for item, file in files.items():
                aside = Change("unusable", file, text=f"A duplicate of {spoken(own.item)}")
                changes += self._as_shown({item: aside})
            if own.item not in labels and len(theirs := {*labels.values()}) == 1:
                changes.append(Change("expert", own, theirs.pop()))

    def revoke_accepted(self) -> None:
        """Make every accepted item unlabelled again."""
        with self._step() as (changes, _):
            changes += [Change("revoked", file) for file in self._store.state.accepted_files()]

    def undo(self) -> list[Event]:
        """Take back this annotator's last step, and return what it had done."""
        with self._following_boxes():
            return self._store.log.step("undo", annotator=self.annotator, key=self._key)

    def redo(self) -> list[Event]:
        with self._step():
            return self._store.log.step("redo", annotator=self.annotator, key=self._key)

    def pin(self, paths: Iterable[str], *, pinned: bool = True) -> None:
        """Show these labelled items first among their class's examples."""
        with self._step(paths) as (changes, files):
            decisions = self._store.state.decisions(files)
            for item, file in files.items():
                if not (label := item in decisions and decisions[item].label):
                    raise InputError(f"Label {spoken(item)} before pinning it as an example.")
                changes.append(Change("pinned" if pinned else "unpinned", file, label))

    def create_class(self, name: str) -> None:
        with self._step() as (changes, _):
            changes.append(Change("created", label=self._unused(name)))

    def edit_class(
        self,
        name: Label,
        *,
        new_name: str | None = None,
        description: str | None = None,
        parent: str | None = None,
        critical: bool | None = None,
        scientific_name: str | None = None,
        taxon_id: str | None = None,
        nothing: bool | None = None,
    ) -> None:
        """An empty text removes it. A `critical` class is never accepted."""
        with self._class_step(name) as (change, known):
            for kind, text, now in (
                ("described", description, known.description),
                ("named", scientific_name, known.scientific_name),
                ("identified", taxon_id, known.taxon_id),
            ):
                if text is not None and _short(text) != now:
                    change(kind, _short(text))
            if nothing is not None and nothing != known.is_nothing:
                change("voided" if nothing else "unvoided", None)
            if parent is not None and parent.strip() != known.parent:
                change("placed", _parent(parent, of=known.name))
            if critical is not None and critical != known.is_critical:
                change("flagged" if critical else "unflagged", None)
            if new_name is not None and class_name(new_name) != known.name:
                change("renamed", self._unused(new_name))

    def merge_class(self, name: Label, *, into: Label) -> None:
        with self._class_step(name) as (change, known):
            if (successor := self._store.state.classes()[into]) == known:
                raise InputError("Choose two different classes to merge.")
            change("merged", str(int(successor.id)))

    def delete_class(self, name: Label) -> None:
        """Its items become unlabelled."""
        with self._class_step(name) as (change, _):
            change("deleted", None)

    def load_classes(self, path: str | Path, *, label_column: str | None = None) -> int:
        """Add the classes listed in a file, and return how many it lists."""
        with file_errors():
            classes = self._store.state.classes()
            listed = formats.class_lists.plan_class_list(classes, Path(path), label_column).listed
        with self._step() as (changes, _):
            for name, info in listed.items():
                texts: dict[ClassEdit, str] = {
                    "described": _short(info.description),
                    "placed": _parent(info.parent, of=name),
                    "named": _short(info.scientific_name),
                    "identified": _short(info.taxon_id),
                }
                changes.append(Change("created", label=name))
                changes += [Change(kind, None, name, text) for kind, text in texts.items() if text]
        return len(listed)

    @contextmanager
    def _step(
        self, items: Iterable[str] = ()
    ) -> Iterator[tuple[list[Change], dict[str, ImageFile]]]:
        """One transaction, in which the changes that are added to the list are stored."""
        store, changes = self._store, list[Change]()
        items, seen = list(items), self._shown.pictures if self._shown else {}
        with file_errors():
            if items:
                notice_changes(store, (item for item in items if item not in seen))
            with self._following_boxes(), store.log.transaction():
                yield changes, find_files(store, items, seen) if items else {}
                store.log.record(changes, annotator=self.annotator, key=self._key)
                if store.checks.current_id():
                    quality.accepting.settle(store, self.annotator)

    @contextmanager
    def _following_boxes(self) -> Iterator[None]:
        before = self._store.log.revision()
        yield
        # The step is stored, and the next scan mends a cache that cannot be written now.
        with suppress(StorageError):
            self._store.follow_boxes(before)

    @contextmanager
    def _class_step(self, name: Label) -> Iterator[tuple[Callable[[Any, str | None], None], Class]]:
        with self._step() as (changes, _):
            classes = self._store.state.classes()
            own = classes[name].id
            yield lambda kind, text: changes.append(Change(kind, None, own, text)), classes[own]
            # Or they would part from it again once it no longer has their name.
            twins = classes.twins(own) if changes else []
            changes[:0] = [Change("merged", None, twin, str(int(own))) for twin in twins]

    def _as_shown(self, answers: Mapping[str, Change]) -> list[Change]:
        """Each item's answer, with the state and the check that it was given under."""
        shown = self._shown or Shown({}, {}, self._store.checks.current_id())
        return [
            answer._replace(
                believed=shown.decisions.get(item),
                check=shown.check if self._shown or not answer.suggested else None,
            )
            for item, answer in answers.items()
        ]

    def _hid(self, item: str, said: Decision) -> bool:
        believed = self._shown.decisions.get(item) if self._shown else None
        is_colleagues = said.status == "expert" and said.annotator != self.annotator
        return is_colleagues and not said.referred_by and believed not in (None, said.action)

    def _unused(self, name: str) -> str:
        if self._store.state.classes().get(name := class_name(name)):
            raise InputError(f"There is already a class called {name!r}. To join two, merge them.")
        return name


def _box(sides: Sides) -> Box:
    if len(sides) != len(Box._fields):
        raise InputError(f"A box is x, y, width and height, not {sides}.")
    if max(sides) > 1:
        raise InputError(f"A box is given in shares of the image, from 0 to 1, not {sides}.")
    return Box.within_image(*sides)


def _boxed(file: ImageFile) -> ImageFile:
    if file.box is None:
        raise InputError(f"{file.path} is a whole image, not a box.")
    return file


def _carried(to: ImageFile, said: Decision | None, columns: str | None) -> list[Change]:
    """A decision under its first signature, and the imported columns, for another item."""
    changes = [Change("noted", to, text=columns)] if columns else []
    if said:
        text = said.note if said.status != "accepted" else str(said.confidence or "")
        signed = json.dumps([said.status, said.annotator, said.at, text])
        changes.insert(0, Change("carried", to, said.label, signed))
    return changes


def _tidy(label: Label) -> Label:
    return label if isinstance(label, ClassId) else class_name(label)


def _parent(parent: str, *, of: str) -> str:
    if (parent := class_name(parent) if parent.strip() else "") == of:
        raise InputError(f"{of!r} cannot be its own parent.")
    return parent


def _short(text: str) -> str:
    if len(text) > MAX_TEXT:
        raise InputError(f"A note or description has at most {MAX_TEXT:,} characters.")
    return text.encode(errors="replace").decode().strip()
