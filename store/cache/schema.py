"""The tables of cache.db, and starting afresh when it is damaged or deleted."""

import threading
from contextlib import suppress
from pathlib import Path

from fieldmark.store.database import Connection, Database, Schema
from fieldmark.store.errors import CacheClearedError

SKIPPED, UNCOUNTED = "skipped", "uncounted"


def _counting(row: str, by: int) -> str:
    state = f"""CASE
        WHEN {row}.problem NOT NULL THEN iif({row}.box = '', '{SKIPPED}', '{UNCOUNTED}')
        WHEN {row}.is_item THEN ifnull({row}.recipe, '') ELSE '{UNCOUNTED}' END"""
    return (
        f"INSERT INTO tally VALUES ({state}, {by}) ON CONFLICT DO UPDATE SET files = files + {by};"
    )


# What a box's row repeats of its frame's.
SHARED = ("modified_ns", "changed_ns", "pixels", "taken", "camera", "problem", "burst")

JOBS = """CREATE TABLE jobs (
    kind TEXT PRIMARY KEY, state TEXT DEFAULT 'idle', progress TEXT DEFAULT '{}',
    error TEXT DEFAULT '', failures INTEGER DEFAULT 0, retry_at REAL DEFAULT 0,
    asked INTEGER DEFAULT 0, served INTEGER DEFAULT 0
)"""

ITEM_COLUMNS = (
    "camera TEXT",
    "burst TEXT",
    "box TEXT NOT NULL DEFAULT ''",
    "is_item INTEGER NOT NULL DEFAULT 1",
    "path TEXT AS (substr(item, 1, length(item) - length(box)))",
)

ITEM_RULES = f"""CREATE INDEX files_by_burst ON files (burst) WHERE burst NOT NULL

CREATE INDEX timed_files ON files (id) WHERE taken NOT NULL

CREATE INDEX frames_with_boxes ON files (path) WHERE box != ''

CREATE TRIGGER tally_insert AFTER INSERT ON files BEGIN {_counting("new", 1)} END

CREATE TRIGGER tally_delete AFTER DELETE ON files BEGIN {_counting("old", -1)} END

CREATE TRIGGER tally_update AFTER UPDATE OF problem, recipe, is_item ON files
BEGIN {_counting("old", -1)} {_counting("new", 1)} END

CREATE TRIGGER boxes_follow AFTER UPDATE OF {", ".join(SHARED)} ON files WHEN new.box = '' BEGIN
UPDATE files SET {", ".join(f"{name} = new.{name}" for name in SHARED)}
WHERE box != '' AND path = new.item; END

CREATE TRIGGER boxes_go AFTER DELETE ON files WHEN old.box = ''
BEGIN DELETE FROM files WHERE box != '' AND path = old.item; END"""

TABLES = f"""-- A row for each file, and one for each box in it. Boxes take its place as items.
-- New content gets a new id. `recipe` and `embedding` say how it is embedded.
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, item TEXT UNIQUE, location BLOB, size INTEGER,
    modified_ns INTEGER, hash TEXT, taken TEXT, problem TEXT, recipe TEXT, embedding INTEGER,
    changed_ns INTEGER, pixels TEXT, remark TEXT, {", ".join(ITEM_COLUMNS)}
)

CREATE INDEX files_by_hash ON files (hash)

CREATE INDEX files_with_problems ON files (item) WHERE problem IS NOT NULL

-- Counting a million files takes too long for a bar that asks every second.
CREATE TABLE tally (state TEXT PRIMARY KEY, files INTEGER)

{ITEM_RULES}

-- A recipe names the backbone and preprocessing. Its projection is fitted once and frozen.
CREATE TABLE projections (recipe TEXT PRIMARY KEY, data BLOB)

CREATE TABLE embeddings (
    id INTEGER PRIMARY KEY, recipe TEXT, hash TEXT, data BLOB, UNIQUE (recipe, hash)
)

CREATE TABLE models (
    id TEXT, version INTEGER, recipe TEXT, revision INTEGER, pool INTEGER, labels INTEGER
)

CREATE TABLE blobs (name TEXT PRIMARY KEY, stamp TEXT, data BLOB)

CREATE TABLE thumbnails (hash TEXT PRIMARY KEY, data BLOB)

CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT)

{JOBS}"""

FROM_SCHEMA_1 = f"""ALTER TABLE files ADD changed_ns INTEGER DEFAULT 0

ALTER TABLE files ADD pixels TEXT

ALTER TABLE files ADD remark TEXT

UPDATE models SET id = ''

DELETE FROM notes WHERE name LIKE '% wanted' OR name LIKE 'fine-tuning%' OR name = 'worker'

DROP TABLE _sqlite_migrations

{JOBS}"""

FROM_SCHEMA_2 = "\n\n".join(
    [
        *(f"DROP TRIGGER tally_{change}" for change in ("insert", "delete", "update")),
        "ALTER TABLE files RENAME path TO item",
        *(f"ALTER TABLE files ADD {column}" for column in ITEM_COLUMNS),
        "UPDATE files SET camera = '' WHERE recipe NOT NULL",
        ITEM_RULES,
    ]
)
UPGRADES = (
    lambda db: db.run_script(f"{FROM_SCHEMA_1}\n\n{FROM_SCHEMA_2}"),
    lambda db: db.run_script(FROM_SCHEMA_2),
)


class CacheFile(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, Schema(TABLES, UPGRADES, "files"), sync="NORMAL")
        self._opened = threading.local()
        with suppress(CacheClearedError):
            self.rows("SELECT * FROM tally")

    def connection(self) -> Connection:
        # Another process, or the user, may have removed the file since this thread opened it.
        if (identity := getattr(self._opened, "identity", None)) and identity != self._identity():
            self.disconnect()
        db = super().connection()
        self._opened.identity = getattr(self._opened, "identity", None) or self._identity()
        return db

    def disconnect(self) -> None:
        super().disconnect()
        self._opened.identity = None

    def _identity(self) -> int | None:
        with suppress(FileNotFoundError):
            return self.path.stat().st_ino
        return None

    def damaged(self, reason: str) -> CacheClearedError:
        self.disconnect()
        for part in sorted(self.path.parent.glob(f"{self.path.name}*"), reverse=True):
            part.unlink(missing_ok=True)
        return CacheClearedError(
            f"{self.path} was damaged ({reason}) and has been cleared. No label is affected. "
            "Try again, and it is rebuilt."
        )
