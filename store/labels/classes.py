"""A class is an id. Its name can change, and a merged one's id leads to its successor."""

import time
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from fieldmark.store.database import Database
from fieldmark.store.errors import InputError
from fieldmark.store.records import ClassId


class Class(NamedTuple):
    id: ClassId
    name: str
    description: str
    parent: str
    scientific_name: str
    taxon_id: str
    is_critical: bool
    is_nothing: bool
    """It stands for an empty frame, or a box around nothing."""


class Classes:
    """The classes of one moment, oldest first."""

    def __init__(self, db: Database) -> None:
        rows = db.rows(
            "SELECT id, stands_for, name, description, parent, scientific_name, taxon_id, "
            "is_critical, is_nothing FROM classes WHERE stands_for ORDER BY id"
        )
        self._all = {
            own: Class._make([ClassId(own), *texts, bool(is_critical), bool(is_nothing)])
            for own, now, *texts, is_critical, is_nothing in rows
            if own == now
        }
        self._known: dict[int | str | None, Class] = {own: self._all[now] for own, now, *_ in rows}
        self._known |= {known.name: known for known in self}
        self._twins = [(own, now) for own, now, name, *_ in rows if name == self._all[now].name]

    def __iter__(self) -> Iterator[Class]:
        return iter(self._all.values())

    def __len__(self) -> int:
        return len(self._all)

    def get(self, name_or_id: int | str | None) -> Class | None:
        return self._known.get(name_or_id)

    def __getitem__(self, name_or_id: int | str) -> Class:
        if (found := self.get(name_or_id)) is None:
            is_name = not isinstance(name_or_id, ClassId)
            raise InputError(
                f"There is no class called {name_or_id!r}." if is_name else "That class is deleted."
            )
        return found

    def id_of(self, name_or_id: int | str | None) -> ClassId | None:
        return found.id if (found := self.get(name_or_id)) else None

    def twins(self, own: int) -> list[ClassId]:
        """The other ids that stand for a class only by having its name."""
        return [ClassId(twin) for twin, now in self._twins if now == own != twin]

    @property
    def nothing(self) -> Class | None:
        """The one that "nothing here" gives."""
        return next((known for known in self if known.is_nothing), None)

    @cached_property
    def teaching(self) -> set[int]:
        """Those to learn from. A label that names only a parent would blur its classes."""
        parents = {known.parent for known in self}
        return {known.id for known in self if known.name not in parents}


def class_for(db: Database, label: str | ClassId) -> int:
    """The id to store with an event. A new name gets one."""
    if isinstance(label, ClassId):
        sql = "SELECT name, is_used AND stands_for IS NULL FROM classes WHERE id = ?"
        name, is_deleted = next(iter(db.rows(sql, int(label))), ("", True))
        if is_deleted:
            raise InputError(f"The class {name!r} has been deleted.")
        return int(label)
    sql = "SELECT id FROM classes WHERE name = ? AND (id = stands_for OR NOT is_used)"
    return db.value(f"{sql} ORDER BY is_used DESC", label) or new_class(db, label)


def new_class(db: Database, name: str) -> int:
    # By the clock, so that an id which a browser or a model holds is not reused after a restore.
    own = max(time.time_ns() // 1000, (db.value("SELECT max(id) FROM classes") or 0) + 1)
    db.run("INSERT INTO classes (id, first_name, name) VALUES (?, ?, ?)", own, name, name)
    return own
