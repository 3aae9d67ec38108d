"""One SQLite file, shared safely between threads and processes."""

import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock

from fieldmark.store.errors import StorageError

if TYPE_CHECKING:
    import sqlite_utils

BUSY_SECONDS = 60
Migration = Callable[["sqlite_utils.Database"], None]


class Connection(sqlite3.Connection):
    """Unlike its base class, it can be referred to weakly."""


class Database:
    """Each thread has its own connection, so that a long read never holds up a label."""

    def __init__(
        self,
        path: Path,
        migrations: Sequence[Migration],
        *,
        synchronous: Literal["FULL", "NORMAL"],
    ) -> None:
        self.path = path
        self._migrations = migrations
        self._synchronous = synchronous
        self._writing = threading.Lock()
        self._local = threading.local()
        self._connections = weakref.WeakSet[Connection]()

    def damaged(self, reason: str) -> StorageError:
        """The error to raise once the file is found to be damaged."""
        return StorageError(f"{self.path} is damaged ({reason}).")

    def before_migration(self) -> None:
        """Called when an existing file is about to change its schema."""

    def connection(self) -> Connection:
        if not hasattr(self._local, "db"):
            db = self._local.db = Connection(self.path, BUSY_SECONDS, check_same_thread=False)
            self._connections.add(db)
            try:
                db.execute(f"PRAGMA synchronous={self._synchronous}")
                db.execute("PRAGMA foreign_keys=ON")
                self._migrate(db)
            except BaseException:
                self.disconnect()
                raise
        return self._local.db

    def disconnect(self) -> None:
        """Close this thread's connection. The next query opens another."""
        if db := vars(self._local).pop("db", None):
            db.close()

    def _migrate(self, connection: Connection) -> None:
        (found,), version = (
            connection.execute("PRAGMA user_version").fetchone(),
            len(self._migrations),
        )
        if found > version:
            raise StorageError(
                f"{self.path} was written by a newer Fieldmark. Upgrade Fieldmark to open it."
            )
        # A restored backup is up to date, but not in WAL mode.
        if found == version and connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
            return
        import sqlite_utils  # It loads pandas, which would double the time of a quick command.

        db = sqlite_utils.Database(connection, execute_plugins=False)
        migrations = sqlite_utils.Migrations(self.path.stem)
        for migration in self._migrations:
            migrations()(migration)
        # Two commands may meet a new project at the same moment.
        with FileLock(self.path.with_suffix(".lock")):
            if db.table_names() and not db.table(migrations.migrations_table).exists():
                raise StorageError(
                    f"{self.path} belongs to another program. "
                    "Keep the project somewhere else with --project DIR."
                )
            if 0 < found < version:
                self.before_migration()
            db.enable_wal()
            migrations.apply(db)
            db.execute(f"PRAGMA user_version={version}")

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

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self._explained():
            return self.connection().execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """All or nothing. Takes the write lock first, so what is read inside stays true."""
        with self._writing, self._explained():
            db = self.connection()
            db.execute("BEGIN IMMEDIATE")
            try:
                yield db
                db.commit()
            finally:
                db.rollback()

    def close(self) -> None:
        with self._writing:
            for db in list(self._connections):
                db.close()
