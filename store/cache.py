"""cache.db: everything that can be rebuilt from the images and the labels."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import sqlite_utils

from fieldmark.store.database import DamagedDatabaseError, Database
from fieldmark.store.records import ImageFile

VERSION = 1
migrations = sqlite_utils.Migrations("cache")
FILE_COLUMNS = ", ".join(ImageFile._fields)
IS_EMBEDDED = "EXISTS (SELECT 1 FROM embeddings WHERE recipe = ? AND hash = files.hash)"


@migrations()
def create_cache(db: sqlite_utils.Database) -> None:
    db.table("files").create(
        {
            "path": str,
            "location": bytes,
            "size": int,
            "modified_ns": int,
            "hash": str,
            "taken": str,
            "problem": str,
        },
        pk="path",
    ).create_index(["hash"])
    # A recipe names the backbone and preprocessing. Its projection is fitted once and frozen.
    db.table("projections").create({"recipe": str, "data": bytes}, pk="recipe")
    db.table("embeddings").create(
        {"recipe": str, "hash": str, "vector": bytes, "covariance": bytes}, pk=("recipe", "hash")
    )
    db.table("models").create(
        {
            "id": int,
            "version": int,
            "recipe": str,
            "revision": int,
            "pool": int,
            "labels": int,
            "data": bytes,
        },
        pk="id",
    )
    db.table("maps").create({"recipe": str, "pool": int, "data": bytes}, pk="recipe")
    db.table("thumbnails").create({"hash": str, "data": bytes}, pk="hash")
    db.table("notes").create({"name": str, "value": str}, pk="name")


class ModelInfo(NamedTuple):
    id: int
    version: int
    """Counts the models that were trained on labels; 0 before the first."""
    recipe: str
    revision: int
    """Of the label log, when training began."""
    pool: int
    """`Cache.pool_revision` when training began."""
    labels: int


class Cache:
    def __init__(self, path: Path) -> None:
        try:
            self._db = Database(path, migrations, version=VERSION, synchronous="NORMAL")
        except DamagedDatabaseError:
            for part in path.parent.glob(f"{path.name}*"):
                part.unlink()
            self._db = Database(path, migrations, version=VERSION, synchronous="NORMAL")

    def close(self) -> None:
        self._db.close()

    def _files_where(self, condition: str, *parameters: Any) -> list[ImageFile]:
        rows = self._db.rows(f"SELECT {FILE_COLUMNS} FROM files WHERE {condition}", parameters)
        return list(map(ImageFile._make, rows))

    def files(self) -> list[ImageFile]:
        """Every file found by the last scan, readable or not."""
        return self._files_where("1 ORDER BY path")

    def readable_paths(self) -> list[str]:
        rows = self._db.rows("SELECT path FROM files WHERE problem IS NULL ORDER BY path")
        return [path for (path,) in rows]

    def file(self, path: str) -> ImageFile | None:
        return next(iter(self._files_where("path = ?", path)), None)

    def file_with_hash(self, content_hash: str) -> ImageFile | None:
        return next(iter(self._files_where("hash = ? LIMIT 1", content_hash)), None)

    def unembedded(self, recipe: str) -> list[ImageFile]:
        return self._files_where(f"problem IS NULL AND NOT {IS_EMBEDDED} ORDER BY path", recipe)

    def embedded(self, recipe: str) -> list[ImageFile]:
        return self._files_where(f"problem IS NULL AND {IS_EMBEDDED} ORDER BY path", recipe)

    def taken_between(self, first_day: str, last_day: str) -> set[str]:
        """Paths captured on these days or between them. An empty day is no limit."""
        sql = "SELECT path FROM files WHERE substr(taken, 1, 10) BETWEEN ? AND ?"
        return {path for (path,) in self._db.rows(sql, [first_day, last_day or "9999"])}

    def count_images(self) -> int:
        return self._db.value("SELECT count(*) FROM files WHERE problem IS NULL")

    def count_embedded(self, recipe: str) -> int:
        return self._db.value(
            f"SELECT count(*) FROM files WHERE problem IS NULL AND {IS_EMBEDDED}", [recipe]
        )

    def problems(self) -> dict[str, str]:
        """Why each skipped file was skipped, by path."""
        return dict(
            self._db.rows("SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY path")
        )

    def pool_revision(self) -> int:
        """A number that grows whenever images come, go or are embedded."""
        return self.note("pool") or 0

    def update_files(
        self,
        files: Sequence[ImageFile],
        *,
        problems: Mapping[str, str] = {},
        gone: Iterable[str] = (),
    ) -> None:
        with self._db.transaction() as db:
            db.conn.executemany(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)",
                [(*file, problems.get(file.path)) for file in files],
            )
            db.conn.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
            _grow_pool_revision(db)

    def has_embedding(self, recipe: str, content_hash: str) -> bool:
        sql = "SELECT 1 FROM embeddings WHERE recipe = ? AND hash = ?"
        return bool(self._db.value(sql, [recipe, content_hash]))

    def add_embeddings(
        self, recipe: str, rows: Iterable[tuple[str, bytes, bytes]], *, changes_pool: bool = True
    ) -> None:
        """Each row is a content hash, a vector and a covariance."""
        with self._db.transaction() as db:
            db.conn.executemany(
                "INSERT OR IGNORE INTO embeddings VALUES (?, ?, ?, ?)",
                [(recipe, *row) for row in rows],
            )
            if changes_pool:
                _grow_pool_revision(db)

    def note_pool_change(self) -> None:
        with self._db.transaction() as db:
            _grow_pool_revision(db)

    def copy_embeddings_to(self, path: Path) -> None:
        """Make a new cache with these files and embeddings, and no model."""
        self._db.rows("VACUUM INTO ?", [str(path)])
        with sqlite_utils.Database(path) as copy:
            copy.execute("DELETE FROM models")

    def embeddings(self, recipe: str, hashes: Iterable[str]) -> Iterator[tuple[bytes, bytes]]:
        """The vector and covariance for each hash, in order."""
        sql = "SELECT vector, covariance FROM embeddings WHERE recipe = ? AND hash = ?"
        for content_hash in hashes:
            yield self._db.rows(sql, [recipe, content_hash])[0]

    def projection(self, recipe: str) -> bytes | None:
        return self._db.value("SELECT data FROM projections WHERE recipe = ?", [recipe])

    def offer_projection(self, recipe: str, data: bytes) -> None:
        """The first offer wins, so that processes indexing side by side agree."""
        with self._db.transaction() as db:
            db.execute("INSERT OR IGNORE INTO projections VALUES (?, ?)", [recipe, data])

    def model_info(self) -> ModelInfo | None:
        rows = self._db.rows(f"SELECT {', '.join(ModelInfo._fields)} FROM models")
        return ModelInfo(*rows[0]) if rows else None

    def model(self) -> tuple[ModelInfo, bytes] | None:
        rows = self._db.rows(f"SELECT {', '.join(ModelInfo._fields)}, data FROM models")
        return (ModelInfo(*rows[0][:-1]), rows[0][-1]) if rows else None

    def publish_model(
        self, data: bytes, *, recipe: str, revision: int, pool: int, labels: int
    ) -> None:
        """Replace the live model in one transaction."""
        with self._db.transaction() as db:
            live = self.model_info() or ModelInfo(0, 0, recipe, 0, 0, 0)
            info = ModelInfo(
                live.id + 1, live.version + bool(labels), recipe, revision, pool, labels
            )
            db.execute("DELETE FROM models")
            db.table("models").insert({**info._asdict(), "data": data})

    def map(self, recipe: str, pool: int) -> bytes | None:
        return self._db.value("SELECT data FROM maps WHERE recipe = ? AND pool = ?", [recipe, pool])

    def set_map(self, recipe: str, pool: int, data: bytes) -> None:
        with self._db.transaction() as db:
            db.execute("INSERT OR REPLACE INTO maps VALUES (?, ?, ?)", [recipe, pool, data])

    def thumbnail(self, content_hash: str) -> bytes | None:
        return self._db.value("SELECT data FROM thumbnails WHERE hash = ?", [content_hash])

    def add_thumbnail(self, content_hash: str, data: bytes) -> None:
        with self._db.transaction() as db:
            db.execute("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", [content_hash, data])

    def note(self, name: str) -> Any:
        """A small value that one process leaves for another."""
        return json.loads(
            self._db.value("SELECT value FROM notes WHERE name = ?", [name]) or "null"
        )

    def set_note(self, name: str, value: Any) -> None:
        with self._db.transaction() as db:
            db.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])


def _grow_pool_revision(db: sqlite_utils.Database) -> None:
    db.execute(
        "INSERT INTO notes VALUES ('pool', 1) ON CONFLICT (name) DO UPDATE SET value = value + 1"
    )
