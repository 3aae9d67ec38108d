"""The tables of cache.db, and starting afresh when it is damaged or deleted."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from fieldmark.store.database import Connection, Database
from fieldmark.store.errors import CacheClearedError

if TYPE_CHECKING:
    import sqlite_utils

SKIPPED = "skipped"


def create_cache(db: "sqlite_utils.Database") -> None:
    # A file's `recipe` and `embedding` say under which recipe, and where, it is embedded.
    db.execute(
        """CREATE TABLE files (
            id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT UNIQUE, location BLOB, size INTEGER,
            modified_ns INTEGER, hash TEXT, taken TEXT, problem TEXT, recipe TEXT, embedding INTEGER
        )"""
    )
    db.execute("CREATE INDEX files_by_hash ON files (hash)")
    db.execute("CREATE INDEX files_with_problems ON files (path) WHERE problem IS NOT NULL")
    # Counting a million files takes too long for a bar that asks every second.
    db.table("tally").create({"state": str, "files": int}, pk="state")
    state = f"iif({{0}}.problem IS NULL, ifnull({{0}}.recipe, ''), '{SKIPPED}')"
    count = f"INSERT INTO tally VALUES ({state}, {{1}}) "
    count += "ON CONFLICT (state) DO UPDATE SET files = files + {1};"
    came, went = count.format("new", 1), count.format("old", -1)
    for change, steps in {"INSERT": came, "DELETE": went, "UPDATE": went + came}.items():
        db.execute(
            f"CREATE TRIGGER tally_{change.lower()} AFTER {change} ON files BEGIN {steps} END"
        )
    # A recipe names the backbone and preprocessing. Its projection is fitted once and frozen.
    db.table("projections").create({"recipe": str, "data": bytes}, pk="recipe")
    db.table("embeddings").create(
        {"id": int, "recipe": str, "hash": str, "data": bytes}, pk="id"
    ).create_index(["recipe", "hash"], unique=True)
    db.table("models").create(
        {"id": str, "version": int, "recipe": str, "revision": int, "pool": int, "labels": int}
    )
    db.table("blobs").create({"name": str, "stamp": str, "data": bytes}, pk="name")
    db.table("thumbnails").create({"hash": str, "data": bytes}, pk="hash")
    db.table("notes").create({"name": str, "value": str}, pk="name")


class CacheFile(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, [create_cache], synchronous="NORMAL")
        self._opened = threading.local()
        with suppress(CacheClearedError):
            self.rows("SELECT * FROM tally")

    def connection(self) -> Connection:
        # Another process, or the user, may have removed the file since this thread opened it.
        if self._identity() != getattr(self._opened, "identity", None):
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
