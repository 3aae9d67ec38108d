"""cache.db: everything that can be rebuilt from the images and the labels."""

import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from fieldmark.store.cache.schema import SKIPPED
from fieldmark.store.database import LISTED, Connection, Database, listed
from fieldmark.store.errors import CacheClearedError
from fieldmark.store.records import ImageFile

FILE_COLUMNS = ", ".join(ImageFile._fields)
LIST_FILE = f"""
    INSERT INTO files ({FILE_COLUMNS}, problem) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (path) DO UPDATE SET (modified_ns, changed_ns, pixels, problem) =
        (excluded.modified_ns, excluded.changed_ns, excluded.pixels, excluded.problem)
"""
IDENTIFY_FILE = """
    UPDATE files SET (hash, pixels, taken, remark, problem) = (?6, ?7, ?8, ?9, ifnull(?10, problem))
    WHERE (path, location, size, modified_ns, changed_ns) = (?1, ?2, ?3, ?4, ?5)
"""
LINK_EMBEDDING = """
    UPDATE files SET recipe = found.recipe, embedding = found.id
    FROM embeddings found WHERE found.recipe = ? AND found.hash = files.hash AND files.path = ?
"""


class ModelInfo(NamedTuple):
    id: str
    """The name of its folder. Empty while it has to be made anew."""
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
    def __init__(self, db: Database) -> None:
        self._db = db

    def _files_where(self, condition: str, *parameters: Any) -> list[ImageFile]:
        rows = self._db.rows(f"SELECT {FILE_COLUMNS} FROM files WHERE {condition}", *parameters)
        return list(map(ImageFile._make, rows))

    def files(self) -> dict[str, ImageFile]:
        """Every file found by the last scan, readable or not."""
        return {file.path: file for file in self._files_where("1 ORDER BY path")}

    def files_at(self, paths: Iterable[str]) -> dict[str, ImageFile]:
        found = self._files_where(f"path {LISTED}", listed(paths))
        return {file.path: file for file in found}

    def file(self, path: str) -> ImageFile | None:
        return self.files_at([path]).get(path)

    def files_with_hash(self, content_hash: str) -> list[ImageFile]:
        return self._files_where("hash = ? LIMIT 100", content_hash)

    def file_ids(self) -> list[int]:
        return self._db.column("SELECT id FROM files WHERE problem IS NULL")

    def is_scanned(self) -> bool:
        return self.note("subfolders") is not None

    def readable_paths(self) -> list[str]:
        return self._db.column("SELECT path FROM files WHERE problem IS NULL ORDER BY path")

    def unembedded(self, recipe: str, count: int = -1) -> list[ImageFile]:
        """In a fixed, scattered order, so that any beginning resembles the whole folder."""
        order = "ORDER BY (id * 2654435761) % 4294967296 LIMIT ?"
        return self._files_where(f"problem IS NULL AND recipe IS NOT ? {order}", recipe, count)

    def embedded(self, recipe: str) -> EmbeddedFiles:
        sql = "SELECT path, id, embedding FROM files WHERE problem IS NULL AND recipe = ?"
        return EmbeddedFiles(
            *zip(*self._db.rows(f"{sql} ORDER BY +hash, path", recipe), strict=True)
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
        return self._db.column(sql, first_day, last_day or "9999")

    def count_images(self) -> int:
        return self._db.value("SELECT sum(files) FROM tally WHERE state != ?", SKIPPED) or 0

    def count_embedded(self, recipe: str) -> int:
        return self._db.value("SELECT files FROM tally WHERE state = ?", recipe) or 0

    def count_skipped(self) -> int:
        return self.count_embedded(SKIPPED)

    def problems(self) -> dict[str, str]:
        """Why each skipped file was skipped, by path."""
        return dict(
            self._db.rows("SELECT path, problem FROM files WHERE problem IS NOT NULL ORDER BY path")
        )

    def remarks(self) -> list[str]:
        """On the files that are read only in part, and the kinds that are not read at all."""
        sql = "SELECT path || ': ' || remark FROM files WHERE remark NOT NULL ORDER BY +path"
        unread = (self.note("unread") or {}).items()
        return [f"{kind} files, which are not read: {n:,}" for kind, n in unread] + self._db.column(
            sql
        )

    def pool_revision(self) -> int:
        """A number that changes whenever embedded images come or go."""
        return self.note("pool") or 0

    def note_pool_change(self, *, by_loss: bool = False) -> None:
        # Random, so that a rebuilt cache never repeats a number that some process remembers.
        for name in ("pool", "losses")[: 1 + by_loss]:
            self._db.run("INSERT OR REPLACE INTO notes VALUES (?, abs(random() / 2))", name)

    def list_files(
        self, files: Sequence[ImageFile], *, problems: Mapping[str, str], gone: Collection[str]
    ) -> None:
        """A path keeps its id and its embedding only with the same content."""
        replacing = "DELETE FROM files WHERE path = ? AND NOT ifnull(hash = ?, 0)"
        in_pool = f"SELECT count(recipe) FROM files WHERE path {LISTED}"
        contents = {file.path: file.hash for file in files} | dict.fromkeys(gone)
        with self._db.transaction():
            before = self._db.value(in_pool, listed(contents))
            self._db.run_each(replacing, contents.items())
            self._db.run_each(LIST_FILE, ((*file, problems.get(file.path)) for file in files))
            if before and before != self._db.value(in_pool, listed(contents)):
                self.note_pool_change(by_loss=True)

    def update_files(
        self,
        files: Sequence[ImageFile],
        *,
        problems: Mapping[str, str] = {},
        recipe: str | None = None,
    ) -> None:
        """Keep what reading them showed. With a `recipe`, join each to its content's embedding."""
        with self._db.transaction():
            self._db.run_each(IDENTIFY_FILE, ((*file, problems.get(file.path)) for file in files))
            if recipe and len(problems) < len(files):
                self._db.run_each(LINK_EMBEDDING, [(recipe, file.path) for file in files])
                self.note_pool_change()

    def embedding_id(self, recipe: str, content_hash: str) -> int | None:
        sql = "SELECT id FROM embeddings WHERE recipe = ? AND hash = ?"
        return self._db.value(sql, recipe, content_hash)

    def embedded_hashes(self, recipe: str) -> frozenset[str]:
        return frozenset(self._db.column("SELECT hash FROM embeddings WHERE recipe = ?", recipe))

    def embedding_ids(self, recipe: str) -> dict[str, int]:
        """By the path of each file whose content is embedded under this recipe."""
        sql = "SELECT path, e.id FROM embeddings e JOIN files USING (hash) WHERE e.recipe = ?"
        return dict(self._db.rows(sql, recipe))

    def add_embeddings(self, recipe: str, by_hash: Mapping[str, bytes]) -> None:
        sql = "INSERT OR IGNORE INTO embeddings (recipe, hash, data) VALUES (?, ?, ?)"
        has_projection = "SELECT 1 FROM projections WHERE recipe IN (?1, replace(?1, '/views', ''))"
        with self._db.transaction():
            # They would lie among others that the next projection makes.
            if by_hash and not self._db.value(has_projection, recipe):
                raise CacheClearedError("The cache was deleted meanwhile. Try again.")
            self._db.run_each(sql, [(recipe, *row) for row in by_hash.items()])

    def discard_embeddings(self, ids: Sequence[int], problem: str) -> None:
        """Their files are skipped until they are tried again."""
        skipping = f"UPDATE files SET problem = ?, recipe = NULL WHERE embedding {LISTED}"
        with self._db.transaction():
            self._db.run(skipping, problem, listed(ids))
            self._db.run(f"DELETE FROM embeddings WHERE id {LISTED}", listed(ids))
            self.note_pool_change(by_loss=True)

    def recipes(self) -> set[str]:
        """Those that anything is embedded under."""
        return set(self._db.column("SELECT DISTINCT recipe FROM embeddings"))

    def forget(self, *recipes: str) -> None:
        """Free the space of their embeddings."""
        with self._db.transaction():
            self._db.run(f"UPDATE files SET recipe = NULL WHERE recipe {LISTED}", listed(recipes))
            self._db.run(f"DELETE FROM embeddings WHERE recipe {LISTED}", listed(recipes))

    def embeddings(self, ids: Sequence[int], *, first_bytes: int = 10**9) -> bytes:
        """Their data, end to end in this order."""
        sql = f"SELECT id, substr(data, 1, ?) FROM embeddings WHERE id {LISTED}"
        found = dict(self._db.rows(sql, first_bytes, listed(ids)))
        return b"".join([found[number] for number in ids])

    def copy_embeddings_to(self, path: Path) -> None:
        """Make a new cache with these files and embeddings, and no model."""
        self._db.rows("VACUUM INTO CAST(? AS TEXT)", os.fsencode(path))
        with closing(Connection(path)) as copy:
            copy.executescript("DELETE FROM models; DELETE FROM blobs; DELETE FROM jobs;")

    def projection(self, recipe: str) -> bytes | None:
        return self._db.value("SELECT data FROM projections WHERE recipe = ?", recipe)

    def offer_projection(self, recipe: str, data: bytes) -> None:
        """The first offer wins, so that processes indexing side by side agree."""
        self._db.run("INSERT OR IGNORE INTO projections VALUES (?, ?)", recipe, data)

    def model_info(self) -> ModelInfo | None:
        rows = self._db.rows(f"SELECT {', '.join(ModelInfo._fields)} FROM models")
        return ModelInfo(*rows[0]) if rows else None

    def set_model_info(self, info: ModelInfo) -> None:
        """Replace the live model in one transaction."""
        with self._db.transaction():
            self._db.run("DELETE FROM models")
            self._db.run("INSERT INTO models VALUES (?, ?, ?, ?, ?, ?)", *info)

    def void_model(self, info: ModelInfo) -> None:
        self._db.run("UPDATE models SET id = '' WHERE id = ?", info.id)

    def blob(self, name: str, stamp: str = "") -> bytes | None:
        """A large result, if it was made from what `stamp` stands for."""
        return self._db.value("SELECT data FROM blobs WHERE name = ? AND stamp = ?", name, stamp)

    def set_blob(self, name: str, data: bytes, stamp: str = "") -> None:
        self._db.run("INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)", name, stamp, data)

    def thumbnail(self, content_hash: str) -> bytes | None:
        return self._db.value("SELECT data FROM thumbnails WHERE hash = ?", content_hash)

    def add_thumbnail(self, content_hash: str, data: bytes) -> None:
        self._db.run("INSERT OR IGNORE INTO thumbnails VALUES (?, ?)", content_hash, data)

    def note(self, name: str) -> Any:
        """A small fact that one process leaves for another."""
        return json.loads(self._db.value("SELECT value FROM notes WHERE name = ?", name) or "null")

    def set_note(self, name: str, value: Any) -> None:
        self._db.run("INSERT OR REPLACE INTO notes VALUES (?, ?)", name, json.dumps(value))
