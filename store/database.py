"""One SQLite file, shared safely between threads and processes."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import sqlite_utils
from filelock import FileLock

from fieldmark.store.errors import StorageError

BUSY_SECONDS = 60


class DamagedDatabaseError(StorageError):
    """The file is not a readable SQLite database."""


class Database:
    def __init__(
        self,
        path: Path,
        migrations: sqlite_utils.Migrations,
        *,
        version: int,
        synchronous: Literal["FULL", "NORMAL"],
    ) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            connection = sqlite3.connect(path, timeout=BUSY_SECONDS, check_same_thread=False)
            try:
                self._db = sqlite_utils.Database(connection, execute_plugins=False)
                self._db.execute(f"PRAGMA synchronous={synchronous}")
                self._db.execute("PRAGMA foreign_keys=ON")
                self._migrate(migrations, version)
            except BaseException:
                connection.close()
                raise

    def _migrate(self, migrations: sqlite_utils.Migrations, version: int) -> None:
        found = self.value("PRAGMA user_version")
        if found > version:
            raise StorageError(
                f"{self.path} was written by a newer Fieldmark. Upgrade Fieldmark to open it."
            )
        if found < version:
            # Two commands may meet a new project at the same moment.
            with FileLock(self.path.with_suffix(".lock")):
                if (
                    self._db.table_names()
                    and not self._db.table(migrations.migrations_table).exists()
                ):
                    raise StorageError(
                        f"{self.path} belongs to another program. "
                        "Keep the project somewhere else with --project DIR."
                    )
                self._db.enable_wal()
                migrations.apply(self._db)
                self._db.execute(f"PRAGMA user_version={version}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                raise DamagedDatabaseError(f"{self.path} is damaged ({error}).") from error
            raise StorageError(f"Cannot use {self.path}: {error}.") from error

    def rows(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        with self._lock, self._explained():
            return self._db.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[Any] = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite_utils.Database]:
        """All or nothing. Takes the write lock first, so what is read inside stays true."""
        with self._lock, self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield self._db
                self._db.commit()
            finally:
                self._db.rollback()

    def close(self) -> None:
        with self._lock:
            self._db.close()
