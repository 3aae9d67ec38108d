"""The append-only log of what people did. The state follows it in the same transaction."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache, partial
from typing import Literal, NamedTuple

from fieldmark.store.database import Database
from fieldmark.store.labels import deriving
from fieldmark.store.labels.classes import class_for
from fieldmark.store.labels.pictures import Picture, all_pictures, item_for, place
from fieldmark.store.records import Change

# An answer counts for a check only if that drew the item.
INSERT_EVENT = """
    INSERT INTO events
    (action_id, kind, item_id, class_id, text, suggested, model, believed, check_id)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, (SELECT check_id FROM draws WHERE check_id = ? AND item_id = ?))
"""
EVENTS_OF = """
    SELECT kind, path || box, classes.name, iif(kind = 'merged', successor.name, text) FROM events
    LEFT JOIN items ON items.id = item_id LEFT JOIN images ON images.id = image_id
    LEFT JOIN classes ON classes.id = events.class_id
    LEFT JOIN classes successor ON kind = 'merged' AND successor.id = text
    WHERE action_id = ? ORDER BY events.id
"""
NEXT_STEP = {
    "undo": "SELECT max(id) FROM steps WHERE annotator = ? AND state = 'done'",
    "redo": "SELECT min(id) FROM steps WHERE annotator = ? AND state = 'undone'",
}


class Event(NamedTuple):
    kind: str
    path: str | None
    """The item's name."""
    label: str | None
    text: str | None


class Log:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.transaction = db.transaction

    def revision(self) -> int:
        """A number that grows with every action, by any process."""
        return self._db.value("SELECT max(id) FROM actions") or 0

    def has(self, key: str | None) -> bool:
        return bool(self._db.value("SELECT 1 FROM actions WHERE key = ?", key))

    def record(
        self,
        changes: Sequence[Change],
        *,
        annotator: str,
        key: str | None = None,
        kind: Literal["edit", "import"] = "edit",
    ) -> None:
        """Store the changes as one action, durably. A repeated `key` is stored only once."""
        db, class_id, rows = self._db, cache(partial(class_for, self._db)), []
        with db.transaction():
            if not changes or self.has(key):
                return
            action = self.add_action(kind, annotator, key)
            for what, file, label, text, *shown in changes:
                item = file and item_for(db, file)
                rows.append((action, what, item, label and class_id(label), text, *shown, item))
            db.run_each(INSERT_EVENT, rows)
            deriving.follow(db, action)

    def step(
        self, direction: Literal["undo", "redo"], *, annotator: str, key: str | None = None
    ) -> list[Event]:
        """Move one action through the annotator's own history, and return its events."""
        db = self._db
        with db.transaction():
            target = db.value("SELECT target FROM actions WHERE key = ?", key)
            if not self.has(key) and (target := db.value(NEXT_STEP[direction], annotator)):
                self.add_action(direction, annotator, key, target)
                deriving.follow(db, target)
        return list(map(Event._make, db.rows(EVENTS_OF, target)))

    def pictures(self) -> list[Picture]:
        return all_pictures(self._db)

    def move(self, moved: Sequence[Picture]) -> None:
        with self._db.transaction():
            self.add_action("move", annotator="")
            place(self._db, moved)

    def add_action(
        self, kind: str, annotator: str, key: str | None = None, target: int | None = None
    ) -> int:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        sql = "INSERT INTO actions (key, kind, annotator, at, target) VALUES (?, ?, ?, ?, ?)"
        values = (key or uuid.uuid4().hex, kind, annotator, now, target)
        action = self._db.value(f"{sql} RETURNING id", *values)
        deriving.take_step(self._db, action, kind, annotator, target)
        return action
