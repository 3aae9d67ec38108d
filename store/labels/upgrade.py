"""From earlier schemas. In the first, an image was its path and a class its name."""

import json
import sqlite3
from collections import ChainMap, defaultdict
from collections.abc import MutableMapping
from contextlib import closing, suppress
from itertools import groupby
from typing import Any

from fieldmark.store.database import Database
from fieldmark.store.labels import deriving, schema
from fieldmark.store.labels.checks import Checks, Terms
from fieldmark.store.labels.classes import new_class
from fieldmark.store.labels.pictures import item_for
from fieldmark.store.records import ImageFile

REPLACED_TABLES = ("events", "actions", "images", "classes")
ANSWERS = "('expert', 'imported', 'confirmed', 'skipped', 'unsure', 'unusable')"
# An image's content is what was labelled, even if another file has taken its path since.
COPY = f"""INSERT INTO actions
SELECT id, key, replace(kind, 'audit', 'check'), annotator, at, target FROM old_actions

CREATE TEMP TABLE undone AS SELECT target AS id FROM (
    SELECT target, kind, max(id) FROM old_actions WHERE target GROUP BY target
) WHERE kind = 'undo'

INSERT INTO images (id, path, has_path, size, hash)
SELECT id, path, 1, size, ifnull(labelled, hash) FROM old_images LEFT JOIN (
    SELECT image_id, hash AS labelled, max(id) AS event FROM old_events
    WHERE (kind IN {ANSWERS} OR kind = 'accepted') AND action_id NOT IN undone GROUP BY image_id
) ON image_id = id

INSERT INTO items (id, image_id, name) SELECT id, id, path FROM images"""
OLD_EVENTS = """
    SELECT action_id, action_id IN undone, annotator, e.kind, image_id, name, text, suggested, model
    FROM old_events e JOIN old_actions a ON a.id = action_id
    LEFT JOIN old_classes c ON c.id = class_id ORDER BY action_id, e.id
"""
# The last answer before the check closed, or failing that, the first one after.
ANSWER_DRAWS = f"""
    UPDATE draws SET (status, answer) = (
        SELECT kind, class_id FROM standing_events e
        WHERE e.item_id = draws.item_id AND action_id > ?1 AND kind IN {ANSWERS}
        ORDER BY action_id > ?2, iif(action_id > ?2, e.id, -e.id) LIMIT 1
    ) WHERE check_id = ?1
"""
ADDED_IN_3 = {
    "items": ("box TEXT NOT NULL DEFAULT ''", "presence TEXT", "detection TEXT"),
    "classes": ("scientific_name TEXT", "taxon_id TEXT", "is_nothing INTEGER"),
}

Names = MutableMapping[str, int | None]


def from_schema_1(db: Database) -> None:
    for table in REPLACED_TABLES:
        db.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    for trigger in db.column("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        db.run(f"DROP TRIGGER {trigger}")
    db.run_script(schema.LOG)
    db.run_script(COPY)
    _Translation(db).run()
    for table in ("undone", "_sqlite_migrations", *(f"old_{name}" for name in REPLACED_TABLES)):
        db.run(f"DROP TABLE {table}")


def from_schema_2(db: Database) -> None:
    for table, columns in ADDED_IN_3.items():
        for column in columns:
            db.run(f"ALTER TABLE {table} ADD {column}")
    db.run("DROP INDEX items_by_image")
    db.run_script(f"{schema.ITEM_INDEXES}\n\n{schema.IMPORT_INDEX}")
    deriving.rebuild(db)


class _Translation:
    """Reads the old log in order, knowing which class each name meant at the time."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._standing: Names = {}
        self._names: Names = self._standing
        self._accepted = set[int]()
        self._drawn = dict[int, int]()
        self._checks: list[tuple[int, Terms, list[Any]]] = []
        self._outcomes: dict[int, tuple[int, dict[str, Any]]] = {}
        self._candidates: list[tuple[ImageFile, int, float]] = []
        self._critical = dict[str, int]()

    def run(self) -> None:
        # What a run of undone actions did to the names holds only among those actions.
        unmade: dict[str, Names] = defaultdict(lambda: ChainMap({}, self._standing))
        for (action, is_undone, annotator), events in groupby(
            self._db.rows(OLD_EVENTS), lambda row: row[:3]
        ):
            self._names = unmade[annotator] if is_undone else self._standing
            for event in events:
                self._translate(action, *event[3:])
            if not is_undone:
                unmade.pop(annotator, None)
        deriving.rebuild(self._db)
        for check in self._checks:
            self._store_check(*check)

    def _id(self, name: str | None) -> int:
        if not name:
            return 0
        self._names[name] = own = self._names.get(name) or new_class(self._db, name)
        return own

    def _translate(self, action: int, kind: str, item: int, name: str, *rest: Any) -> None:
        (text, *shown), own, items = rest, self._id(name), [item]
        match kind:
            case "opened" | "drawn" | "closed":
                self._note_check(action, kind, item, json.loads(text))
                return
            case "accepted":
                self._accepted.add(item)
            case "revoked":
                items = sorted(self._accepted)
            case "renamed" if into := self._names.get(text):
                kind, text, self._names[name] = "merged", str(into), None
            case "renamed":
                self._names[name], self._names[text] = None, own
            case "deleted":
                self._names[name] = None
        check = self._drawn.get(item) if f"'{kind}'" in ANSWERS else None
        self._db.run_each(
            "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
            [(action, kind, each, own or None, text, *shown, check) for each in items],
        )

    def _note_check(self, action: int, kind: str, item: int, said: Any) -> None:
        if kind == "opened":
            self._candidates = self._frozen_set(said.pop("key"))
            self._critical = {name: self._id(name) for name in said["critical"]}
            for counts in ("labelled", "guessed"):
                said[counts] = [(self._id(name), count) for name, count in said[counts].items()]
            said |= {"label": self._id(said["label"]) or None}
            said |= {"critical": list(self._critical.values())}
            self._checks.append((action, Terms(**said), []))
        elif kind == "drawn":
            earlier = json.dumps(list(map(self._id, said["earlier_guesses"])))
            self._checks[-1][2].append((item, self._id(said["guess"]), said["confidence"], earlier))
            self._drawn[item] = action
        else:
            check, outcome = said
            if hidden := outcome.pop("hidden", None):
                outcome["hidden"] = [(self._critical[name], most) for name, most in hidden.items()]
            self._outcomes[check] = (action, outcome)

    def _frozen_set(self, key: str) -> list[tuple[ImageFile, int, float]]:
        """Schema 1 kept it in the cache."""
        address = f"{self._db.path.with_name('cache.db').as_uri()}?mode=ro"
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as cache:
            for (data,) in cache.execute("SELECT data FROM blobs WHERE stamp = ?", [key]):
                paths, names, guesses, confidences = json.loads(data)
                rows = cache.execute("SELECT path, location, size, 0, 0, hash FROM files")
                files = {row[0]: ImageFile(*row) for row in rows if row[-1]}
                return [
                    (files[path], self._id(names[guess]), confidence)
                    for path, guess, confidence in zip(paths, guesses, confidences, strict=True)
                    if path in files
                ]
        return []

    def _store_check(self, own: int, terms: Terms, sample: list[Any]) -> None:
        db, checks = self._db, Checks(self._db)
        closed, outcome = self._outcomes.get(own, (2**62, None))
        db.run("INSERT INTO checks VALUES (?, ?, NULL)", own, json.dumps(terms._asdict()))
        rows = [(own, item, place, *guess) for place, (item, *guess) in enumerate(sample)]
        db.run_each("INSERT INTO draws VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL)", rows)
        db.run(ANSWER_DRAWS, own, closed)
        check = checks[own]
        # One that a later one overtook, or that has lost its frozen set, cannot go on.
        if outcome or own != self._checks[-1][0] or (check.is_acceptance and not self._candidates):
            checks.seal(check, outcome or {"checks": len(checks.counted(check))})
        else:
            frozen = [(item_for(db, file), *guess) for file, *guess in self._candidates]
            db.run_each("INSERT INTO candidates VALUES (?, ?, ?)", frozen)
