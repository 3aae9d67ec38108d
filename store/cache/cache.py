"""cache.db: everything that can be rebuilt from the images and the labels."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from fieldmark.store.cache.schema import SKIPPED, CacheFile
from fieldmark.store.database import Connection
from fieldmark.store.records import ImageFile

FILE_COLUMNS = ", ".join(ImageFile._fields)
LISTED = "IN (SELECT value FROM json_each(?))"
UPSERT_FILE = f"""
    INSERT INTO files ({FILE_COLUMNS}, problem) VALUES (?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (path) DO UPDATE SET (size, modified_ns, hash, taken, problem, recipe) = (
        excluded.size, excluded.modified_ns, excluded.hash, excluded.taken, excluded.problem,
        iif(hash = excluded.hash, recipe, NULL)
    )
"""
LINK_EMBEDDING = """
    UPDATE files SET recipe = found.recipe, embedding = found.id
    FROM embeddings found WHERE found.recipe = ? AND found.hash = files.hash AND files.path = ?
"""


class ModelInfo(NamedTuple):
    id: str
    """The name of its folder."""
    version: int
    """Counts the models that were trained on labels; 0 before the first."""
    recipe: str
    revision: int
    """Of the label log, when training began."""
    pool: int
    """`Cache.pool_revision` when training began."""
    labels: int


class EmbeddedFiles(NamedTuple):
    """Parallel lists, in the order of content hashes, which is as good as random."""

    paths: Sequence[str] = ()
    file_ids: Sequence[int] = ()
    embedding_ids: Sequence[int] = ()


class Cache:
    def __init__(self, path: Path) -> None:
        self._db = CacheFile(path)

    def close(self) -> None:
        self._db.close()

    def _files_where(self, condition: str, *parameters: Any) -> list[ImageFile]:
        rows = self._db.rows(f"SELECT {FILE_COLUMNS} FROM files WHERE {condition}", parameters)
        return list(map(ImageFile._make, rows))

    def files(self) -> list[ImageFile]:
        """Every file found by the last scan, readable or not."""
        return sorted(self._files_where("1"))

    def files_at(self, paths: Iterable[str]) -> dict[str, ImageFile]:
        found = self._files_where(f"path {LISTED}", json.dumps(list(paths)))
        return {file.path: file for file in found}

    def file(self, path: str) -> ImageFile | None:
        return self.files_at([path]).get(path)

    def file_with_hash(self, content_hash: str) -> ImageFile | None:
        return next(iter(self._files_where("hash = ? LIMIT 1", content_hash)), None)

    def is_scanned(self) -> bool:
        return self.note("subfolders") is not None

    def file_stamps(self) -> set[tuple[str, int, int]]:
        """Each file's path, size and time of change."""
        return set(self._db.rows("SELECT path, size, modified_ns FROM files"))

    def readable_paths(self) -> list[str]:
        rows = self._db.rows("SELECT path FROM files WHERE problem IS NULL ORDER BY path")
        return [path for (path,) in rows]

    def unembedded(self, recipe: str, count: int = -1) -> list[ImageFile]:
        """In a fixed, scattered order, so that any beginning resembles the whole folder."""
        order = "ORDER BY (id * 2654435761) % 4294967296 LIMIT ?"
        return self._files_where(f"problem IS NULL AND recipe IS NOT ? {order}", recipe, count)

    def embedded(self, recipe: str) -> EmbeddedFiles:
        sql = "SELECT path, id, embedding FROM files WHERE problem IS NULL AND recipe = ?"
        return EmbeddedFiles(
            *zip(*self._db.rows(f"{sql} ORDER BY +hash, path", [recipe]), strict=True)
        )

    def first_embedded(self, recipe: str, count: int) -> list[ImageFile]:
        """Those with the lowest hashes, which are a fair and lasting sample."""
        condition = "problem IS NULL AND recipe = ? GROUP BY hash ORDER BY hash LIMIT ?"
        return self._files_where(condition, recipe, count)

    def identical_files(self) -> list[list[str]]:
        rows = self._db.rows(
            """SELECT json_group_array(path) FROM files WHERE problem IS NULL AND hash IN
            (SELECT hash FROM files GROUP BY hash HAVING count(*) > 1) GROUP BY hash"""
        )
        return [sorted(json.loads(paths)) for (paths,) in rows]

    def taken_between(self, first_day: str, last_day: str) -> list[int]:
        """The ids of files captured on these days or between them. An empty day is no limit."""
        sql = "SELECT id FROM files WHERE substr(taken, 1, 10) BETWEEN ? AND ?"
        return [number for (number,) in self._db.rows(sql, [first_day, last_day or "9999"])]

    def count_images(self) -> int:
        return self._db.value("SELECT sum(files) FROM tally WHERE state != ?", [SKIPPED]) or 0

    def count_embedded(self, recipe: str) -> int:
        return self._db.value("SELECT files FROM tally WHERE state = ?", [recipe]) or 0

    def count_skipped(self) -> int:
        return self.count_embedded(SKIPPED)

    def problems(self) -> dict[str, str]:
        """Why each skipped file was skipped, by path."""
        return dict(
            self._db.rows("SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY path")
        )

    def pool_revision(self) -> int:
        """A number that changes whenever embedded images come or go."""
        return self.note("pool") or 0

    def note_pool_change(self) -> None:
        with self._db.transaction() as db:
            _change_pool_revision(db)

    def update_files(
        self,
        files: Sequence[ImageFile],
        *,
        problems: Mapping[str, str] = {},
        gone: Collection[str] = (),
        recipe: str | None = None,
    ) -> None:
        """With a `recipe`, each file is joined to the embedding of its content."""
        touched = json.dumps([*(file.path for file in files), *gone])
        in_pool = f"SELECT 1 FROM files WHERE recipe IS NOT NULL AND path {LISTED} LIMIT 1"
        with self._db.transaction() as db:
            was_in_pool = self._db.value(in_pool, [touched])
            db.executemany(UPSERT_FILE, ((*file, problems.get(file.path)) for file in files))
            db.executemany("DELETE FROM files WHERE path = ?", [(path,) for path in gone])
            if recipe:
                db.executemany(LINK_EMBEDDING, [(recipe, file.path) for file in files])
            if was_in_pool or (recipe and self._db.value(in_pool, [touched])):
                _change_pool_revision(db)

    def embedding_id(self, recipe: str, content_hash: str) -> int | None:
        sql = "SELECT id FROM embeddings WHERE recipe = ? AND hash = ?"
        return self._db.value(sql, [recipe, content_hash])

    def embedded_hashes(self, recipe: str) -> frozenset[str]:
        rows = self._db.rows("SELECT hash FROM embeddings WHERE recipe = ?", [recipe])
        return frozenset(content for (content,) in rows)

    def embedding_ids(self, recipe: str) -> dict[str, int]:
        """By the path of each file whose content is embedded under this recipe."""
        sql = "SELECT path, e.id FROM embeddings e JOIN files USING (hash) WHERE e.recipe = ?"
        return dict(self._db.rows(sql, [recipe]))

    def add_embeddings(self, recipe: str, by_hash: Mapping[str, bytes]) -> None:
        with self._db.transaction() as db:
            db.executemany(
                "INSERT OR IGNORE INTO embeddings (recipe, hash, data) VALUES (?, ?, ?)",
                [(recipe, *row) for row in by_hash.items()],
            )

    def forget(self, recipe: str) -> None:
        """Free the space of a recipe's embeddings."""
        with self._db.transaction() as db:
            db.execute("UPDATE files SET recipe = NULL WHERE recipe = ?", [recipe])
            db.execute("DELETE FROM embeddings WHERE recipe = ?", [recipe])
            db.execute("DELETE FROM projections WHERE recipe = ?", [recipe])

    def embeddings(self, ids: Sequence[int], *, first_bytes: int = 10**9) -> bytes:
        """Their data, end to end in this order."""
        sql = f"SELECT id, substr(data, 1, ?) FROM embeddings WHERE id {LISTED}"
        found = dict(self._db.rows(sql, [first_bytes, json.dumps(ids)]))
        return b"".join([found[number] for number in ids])

    def copy_embeddings_to(self, path: Path) -> None:
        """Make a new cache with these files and embeddings, and no model."""
        self._db.rows("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(path)])
        with closing(Connection(path)) as copy:
            copy.executescript("DELETE FROM models; DELETE FROM blobs;")

    def projection(self, recipe: str) -> bytes | None:
        return self._db.value("SELECT data FROM projections WHERE recipe = ?", [recipe])

    def offer_projection(self, recipe: str, data: bytes) -> None:
        """The first offer wins, so that processes indexing side by side agree."""
        with self._db.transaction() as db:
            db.execute("INSERT OR IGNORE INTO projections VALUES (?, ?)", [recipe, data])

    def model_info(self) -> ModelInfo | None:
        rows = self._db.rows(f"SELECT {', '.join(ModelInfo._fields)} FROM models")
        return ModelInfo(*rows[0]) if rows else None

    def set_model_info(self, info: ModelInfo | None) -> None:
        """Replace the live model in one transaction."""
        with self._db.transaction() as db:
            db.execute("DELETE FROM models")
            if info:
                db.execute("INSERT INTO models VALUES (?, ?, ?, ?, ?, ?)", info)

    def blob(self, name: str, stamp: str = "") -> bytes | None:
        """A large result, if it was made from what `stamp` stands for."""
        return self._db.value("SELECT data FROM blobs WHERE name = ? AND stamp = ?", [name, stamp])

    def set_blob(self, name: str, data: bytes, stamp: str = "") -> None:
        with self._db.transaction() as db:
            db.execute("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", [name, stamp, data])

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


def _change_pool_revision(db: Connection) -> None:
    # Random, so that a rebuilt cache never repeats a number that some process remembers.
    db.execute("INSERT OR REPLACE INTO notes VALUES ('pool', abs(random() / 2))")
