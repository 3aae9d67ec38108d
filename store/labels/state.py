"""Where things stand now. Each read is a query of the state tables, by the items' names."""

import json
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from fieldmark.store.database import LISTED, Database, listed
from fieldmark.store.labels.classes import Classes
from fieldmark.store.records import TRUSTED, Decision, ImageFile, Status

DECISIONS = """
    SELECT {key}, status, c.name, class_id, annotator, at, action, note, confidence, is_confirmed,
        iif(is_disputed, json_array(other_annotator, other_status, other.name), NULL),
        pinned_as = class_id, referred_by
    FROM items LEFT JOIN classes c ON c.id = class_id
    LEFT JOIN classes other ON other.id = other_class
    WHERE status NOT NULL AND {condition} ORDER BY action, items.id
"""
# Labelled pictures whose path another has taken, while nobody has spoken on that one.
REPLACED = """items.name IS NULL AND class_id AND NOT is_released AND NOT EXISTS (
    SELECT 1 FROM images JOIN items now ON now.name = path
    WHERE images.id = items.image_id AND now.status IN ('expert', 'imported', 'unusable')
)"""
AS_FILE = "SELECT path, x'', size, 0, 0, hash, pixels FROM images"


class Counts(NamedTuple):
    trusted: Counter[int]
    """The labels in each class, accepted ones apart."""
    accepted: Counter[int]

    @property
    def total(self) -> int:
        return self.trusted.total() + self.accepted.total()


class Replaced(NamedTuple):
    picture: ImageFile
    decision: Decision
    columns: str | None


class State:
    def __init__(self, db: Database) -> None:
        self._db = db

    def classes(self) -> Classes:
        return Classes(self._db)

    def counts(self) -> Counts:
        counts = Counts(Counter(), Counter())
        for own, status, items in self._db.rows("SELECT * FROM tally WHERE class_id AND items"):
            (counts.trusted if status in TRUSTED else counts.accepted)[own] += items
        return counts

    def has_any(self, statuses: Iterable[str]) -> bool:
        sql = f"SELECT 1 FROM tally WHERE items AND status {LISTED}"
        return bool(self._db.value(sql, listed(statuses)))

    def _decisions(self, condition: str, *values: Any, key: str = "items.name") -> Any:
        rows = self._db.rows(DECISIONS.format(key=key, condition=condition), *values)
        return {
            name: Decision._make([*said, dissent and (*json.loads(dissent),), bool(pinned), asker])
            for name, *said, dissent, pinned, asker in rows
            if name
        }

    def decisions(self, items: Iterable[str] | None = None) -> dict[str, Decision]:
        """Of these items or of all, oldest first."""
        if items is None:
            return self._decisions("1")
        return self._decisions(f"items.name {LISTED}", listed(items))

    def with_status(self, *statuses: Status) -> dict[str, Decision]:
        return self._decisions(f"status {LISTED}", listed(statuses))

    def disputed(self) -> dict[str, Decision]:
        return self._decisions("is_disputed")

    def referred_to(self, annotator: str) -> dict[str, Decision]:
        """Those on which a colleague waits for a second opinion, which this one may give."""
        passed = "SELECT value FROM json_each(passed_by)"
        return self._decisions(f"referred_by != ?1 AND ?1 NOT IN ({passed})", annotator)

    def pinned(self) -> list[tuple[str, int]]:
        """Each pinned item and its class, in the order of pinning."""
        sql = "SELECT name, class_id FROM items WHERE pinned_as = class_id AND +name NOT NULL"
        return self._db.rows(f"{sql} ORDER BY pinned_in, id")

    def labels(self) -> dict[str, str]:
        sql = "SELECT items.name, c.name FROM items JOIN classes c ON c.id = class_id"
        return dict(self._db.rows(f"{sql} WHERE items.name NOT NULL ORDER BY action, items.id"))

    def teaching(self, *, after: int = 0) -> dict[str, int]:
        """What a model may learn from."""
        sql = f"SELECT name, class_id FROM items WHERE +name NOT NULL AND status {LISTED}"
        rows = self._db.rows(f"{sql} AND action > ? ORDER BY action, id", listed(TRUSTED), after)
        classes = self.classes()
        return {name: own for name, own in rows if own in classes.teaching}

    def changes(self, since: int) -> list[tuple[str, Status | None, int, int, str | None]]:
        """Each item that changed after a revision: status, class, action and rejected classes."""
        sql = "SELECT name, status, ifnull(class_id, 0), ifnull(action, 0), rejected FROM items"
        return self._db.rows(f"{sql} WHERE revision > ? AND +name NOT NULL", since)

    def has_moves(self, since: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM actions WHERE id > ? AND kind = 'move'", since))

    def columns(self) -> dict[str, dict[str, str]]:
        """The extra columns that tables brought for each item, such as site or camera."""
        sql = "SELECT name, columns FROM items WHERE columns NOT NULL AND +name NOT NULL"
        return {name: json.loads(cells) for name, cells in self._db.rows(sql)}

    def told_apart(self, items: Iterable[str]) -> dict[str, set[int]]:
        """Items that share one of these numbers were said not to be duplicates of each other."""
        sql = f"SELECT name, distinct_in FROM items WHERE distinct_in NOT NULL AND name {LISTED}"
        return {name: {*json.loads(said)} for name, said in self._db.rows(sql, listed(items))}

    def annotators(self) -> list[str]:
        sql = "SELECT DISTINCT annotator FROM steps WHERE state = 'done' ORDER BY 1"
        return self._db.column(sql)

    def signed_by(self, annotator: str) -> list[str]:
        return self._db.column("SELECT name FROM items WHERE annotator = ?", annotator)

    def opinions(self) -> list[tuple[int, int]]:
        """The classes that two experts gave to one item, before any review settled it."""
        return self._db.rows("SELECT first_opinion, second_opinion FROM items WHERE first_opinion")

    def files(self, items: Iterable[str]) -> dict[str, ImageFile]:
        """As the log remembers them, whether or not they are still there."""
        rows = self._db.rows(f"{AS_FILE} WHERE has_path AND path {LISTED}", listed(items))
        return {row[0]: ImageFile(*row) for row in rows}

    def accepting_actions(self) -> list[int]:
        return self._db.column("SELECT DISTINCT action FROM items WHERE status = 'accepted'")

    def accepted_files(self) -> list[ImageFile]:
        sql = f"{AS_FILE} JOIN items ON image_id = images.id WHERE status = 'accepted'"
        return [ImageFile(*row) for row in self._db.rows(sql)]

    def replaced(self) -> list[Replaced]:
        """The labels that are held back since another picture has their path, oldest first."""
        decisions = self._decisions(REPLACED, key="items.id")
        sql = f"""SELECT items.id, columns, path, x'', size, 0, 0, hash, pixels FROM items
            JOIN images ON images.id = image_id WHERE items.id {LISTED} ORDER BY action"""
        return [
            Replaced(ImageFile(*file), decisions[item], columns)
            for item, columns, *file in self._db.rows(sql, listed(decisions))
        ]
