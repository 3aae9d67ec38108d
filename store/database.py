"""One SQLite file, shared safely between threads and processes."""

import json
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock

from fieldmark.store.errors import StorageError

BUSY_SECONDS = 60
LISTED = "IN (SELECT value FROM json_each(?))"


def listed(values: Iterable[Any]) -> str:
    """The parameter for `LISTED`."""
    return json.dumps(list(values))


class Connection(sqlite3.Connection):
    """Unlike its base class, it can be referred to weakly."""


class Schema(NamedTuple):
    tables: str
    """Statements that make a new file, with an empty line between them."""
    upgrades: Sequence[Callable[["Database"], None]]
    """From version 1 to the present one, from version 2, and so on."""
    own_table: str
    """One that every version has."""

    @property
    def version(self) -> int:
        return len(self.upgrades) + 1


class Database:
    """Each thread has its own connection, so that a long read never holds up a label."""

    def __init__(self, path: Path, schema: Schema, *, sync: Literal["FULL", "NORMAL"]) -> None:
        self.path = path
        self._schema = schema
        self._sync = sync
        self._writing = threading.RLock()
        self._local = threading.local()
        self._connections = weakref.WeakSet[Connection]()

    def damaged(self, reason: str) -> StorageError:
        """The error to raise once the file is found to be damaged."""
        return StorageError(f"{self.path} is damaged ({reason}).")

    def before_upgrade(self) -> None:
        """Called when an existing file is about to change its schema."""

    def connection(self) -> Connection:
        if not hasattr(self._local, "db"):
            db = self._local.db = Connection(
                self.path, BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connections.add(db)
            try:
                db.execute(f"PRAGMA synchronous={self._sync}")
                # On macOS, nothing less reaches the disk.
                db.execute(f"PRAGMA fullfsync={int(self._sync == 'FULL')}")
                db.execute("PRAGMA foreign_keys=ON")
                # A restored backup is up to date, but not in WAL mode.
                if (self._versions_behind(), self.value("PRAGMA journal_mode")) != (0, "wal"):
                    self._prepare()
            except BaseException:
                self.disconnect()
                raise
        return self._local.db

    def disconnect(self) -> None:
        """Close this thread's connection. The next query opens another."""
        if db := vars(self._local).pop("db", None):
            db.close()

    def _versions_behind(self) -> int:
        return self._schema.version - self.value("PRAGMA user_version")

    def _prepare(self) -> None:
        """Make or upgrade the tables, in one transaction."""
        schema = self._schema
        # Two commands may meet a new or old project at the same moment.
        with FileLock(self.path.with_suffix(".lock")):
            tables = {name for (name,) in self.rows("SELECT name FROM sqlite_master")}
            if tables and schema.own_table not in tables:
                raise StorageError(
                    f"{self.path} belongs to another program. "
                    "Keep the project somewhere else with --project DIR."
                )
            if (behind := self._versions_behind()) < 0:
                raise StorageError(
                    f"{self.path} was written by a newer Fieldmark. Upgrade Fieldmark to open it."
                )
            if tables and behind:
                self.before_upgrade()
            self.run("PRAGMA journal_mode=WAL")
            with self._all_or_nothing():
                if not tables:
                    self.run_script(schema.tables)
                elif behind:
                    schema.upgrades[-behind](self)
                self.run(f"PRAGMA user_version={schema.version}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise self.damaged(str(error)) from error
            hint = " Is the disk full?" if name.startswith("SQLITE_IOERR") else ""
            raise StorageError(f"Cannot use {self.path}: {error}.{hint}") from error

    def rows(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        with self._explained():
            return self.connection().execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def run(self, sql: str, *parameters: Any) -> None:
        self.rows(sql, *parameters)

    def run_script(self, statements: str) -> None:
        # `executescript` would commit first.
        for statement in statements.split("\n\n"):
            self.run(statement)

    def run_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self.connection().executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and what is read inside stays true. An inner one joins the outer."""
        with self._writing, self._explained(), self._all_or_nothing():
            yield

    @contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        db = self.connection()
        if db.in_transaction:
            yield
            return
        db.execute("BEGIN IMMEDIATE")
        try:
            yield
            db.commit()
        finally:
            db.rollback()

    def close(self) -> None:
        with self._writing:
            for db in list(self._connections):
                db.close()
