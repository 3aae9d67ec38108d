"""labels.db: the append-only log of what people did."""

import threading
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from fieldmark.store.database import Connection
from fieldmark.store.labels.accounts import Accounts
from fieldmark.store.labels.backups import GuardedDatabase
from fieldmark.store.labels.state import LabelState
from fieldmark.store.records import Change, Event

EVENTS = """
    SELECT events.kind, images.path, classes.name, events.text, actions.annotator, actions.at,
        actions.id, events.hash
    FROM actions
    JOIN events ON events.action_id = actions.id
    LEFT JOIN images ON images.id = events.image_id
    LEFT JOIN classes ON classes.id = events.class_id
"""
STANDING_EVENTS = f"""{EVENTS}
    WHERE actions.id > ? AND actions.id <= ? AND 'undo' IS NOT
        (SELECT kind FROM actions later WHERE target = actions.id ORDER BY id DESC LIMIT 1)
    ORDER BY actions.id, events.id
"""
REWRITES_THE_PAST = "SELECT 1 FROM actions WHERE id > ? AND kind IN ('undo', 'redo', 'move')"
INSERT_EVENT = """
    INSERT INTO events (action_id, kind, image_id, class_id, text, hash, suggested, model)
    VALUES (?, ?, (SELECT id FROM images WHERE path = ?), (SELECT id FROM classes WHERE name = ?),
            ?, ?, ?, ?)
"""


class LabelStore:
    def __init__(self, path: Path) -> None:
        self.directory = path.parent
        self._db = GuardedDatabase(path)
        self.back_up = self._db.back_up
        self.accounts = Accounts(self._db)
        self._lock = threading.Lock()
        self._state = LabelState()
        self._read_up_to = 0

    def close(self) -> None:
        self._db.close()

    def keep_backups_fresh(self, *, within_seconds: float = 0) -> None:
        self._db.roll_backups(self.revision(), within_seconds)

    def setting(self, name: str) -> str | None:
        return self._db.value("SELECT value FROM settings WHERE name = ?", [name])

    def set_setting(self, name: str, value: str) -> None:
        with self._db.transaction() as db:
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])

    def revision(self) -> int:
        """A number that grows with every action, by any process."""
        return self._db.value("SELECT max(id) FROM actions") or 0

    def state(self) -> LabelState:
        with self._lock:
            start, end = self._read_up_to, self.revision()
            if start != end:
                # New edits add to the state; an undo, redo or move changes what came before.
                if self._db.value(REWRITES_THE_PAST, [start]):
                    start = 0
                events = map(Event._make, self._db.rows(STANDING_EVENTS, [start, end]))
                self._state = (self._state if start else LabelState()).after(events)
                self._read_up_to = end
            return self._state

    def record(
        self,
        changes: Sequence[Change],
        *,
        annotator: str,
        key: str | None = None,
        kind: Literal["edit", "audit"] = "edit",
    ) -> None:
        """Store the changes as one action, durably. A repeated `key` is stored only once.

        Only an edit can be undone: a sample that could be taken back would not be random.
        """
        if not changes:
            return
        with self._db.transaction() as db:
            if self._db.value("SELECT 1 FROM actions WHERE key = ?", [key]):
                return
            action = _add_action(db, kind, annotator, key)
            db.executemany(
                "INSERT INTO images (path, hash, size) VALUES (?, ?, ?) "
                "ON CONFLICT (path) DO UPDATE SET hash = excluded.hash, size = excluded.size",
                [(c.file.path, c.file.hash, c.file.size) for c in changes if c.file],
            )
            db.executemany(
                "INSERT OR IGNORE INTO classes (name) VALUES (?)",
                [(c.label,) for c in changes if c.label],
            )
            db.executemany(INSERT_EVENT, [_event_row(action, change) for change in changes])

    def step(
        self, direction: Literal["undo", "redo"], *, annotator: str, key: str | None = None
    ) -> list[Event]:
        """Move one action through the annotator's own history, and return its events."""
        with self._db.transaction() as db:
            target = self._db.value("SELECT target FROM actions WHERE key = ?", [key])
            if target is None and (stack := self._history(annotator)[direction]):
                target = stack[-1]
                _add_action(db, direction, annotator, key, target)
        rows = self._db.rows(f"{EVENTS} WHERE actions.id = ? ORDER BY events.id", [target])
        return list(map(Event._make, rows))

    def _history(self, annotator: str) -> dict[str, list[int]]:
        """The actions that can be undone and redone, the next one last."""
        done: list[int] = []
        undone: list[int] = []
        sql = "SELECT id, kind FROM actions WHERE annotator = ? ORDER BY id"
        for action, kind in self._db.rows(sql, [annotator]):
            if kind == "edit":
                done.append(action)
                undone.clear()
            elif kind == "undo":
                undone.append(done.pop())
            elif kind == "redo":
                done.append(undone.pop())
        return {"undo": done, "redo": undone}

    def contents(self) -> dict[str, tuple[str, int]]:
        """Content hash and size of every image in the log, by path."""
        rows = self._db.rows("SELECT path, hash, size FROM images")
        return {path: (content_hash, size) for path, content_hash, size in rows}

    def move(self, new_paths: Mapping[str, str]) -> None:
        """Carry each old path's whole history to its new path."""
        if not new_paths:
            return
        with self._db.transaction() as db:
            _add_action(db, "move", annotator="", key=None)
            db.executemany(
                "UPDATE images SET path = ? WHERE path = ?",
                [(new, old) for old, new in new_paths.items()],
            )


def _event_row(action: int | None, change: Change) -> tuple[object, ...]:
    path, content = (change.file.path, change.file.hash) if change.file else (None, None)
    shown = (change.suggested, change.model)
    return (action, change.kind, path, change.label, change.text, content, *shown)


def _add_action(
    db: Connection, kind: str, annotator: str, key: str | None, target: int | None = None
) -> int | None:
    now = datetime.now(UTC).isoformat(timespec="seconds")
    return db.execute(
        "INSERT INTO actions (key, kind, annotator, at, target) VALUES (?, ?, ?, ?, ?)",
        [key or uuid.uuid4().hex, kind, annotator, now, target],
    ).lastrowid
