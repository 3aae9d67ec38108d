"""cache.db: everything that can be rebuilt from the images and the labels."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fieldmark.store.boxes import Box, box_tag, tagged_box
from fieldmark.store.cache.schema import SHARED, SKIPPED, UNCOUNTED
from fieldmark.store.database import LISTED, Connection, Database, listed
from fieldmark.store.errors import CacheClearedError
from fieldmark.store.records import ImageFile

FILE_COLUMNS = ", ".join(ImageFile._fields)
READABLE = "problem IS NULL AND is_item"
FRAMES = "box = ''"
LIST_FILE = f"""
    INSERT INTO files (item, {", ".join(ImageFile._fields[1:-1])}, problem)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (item) DO UPDATE SET (modified_ns, changed_ns, pixels, problem) =
        (excluded.modified_ns, excluded.changed_ns, excluded.pixels, excluded.problem)
"""
LIST_BOX = f"""
    INSERT INTO files (item, box, location, size, hash, {", ".join(SHARED)})
    SELECT item || ?2, ?2, location, size, hash, {", ".join(SHARED)} FROM files WHERE item = ?1
"""
# Two processes may read one file at once, and neither unlearns what the other found.
IDENTIFY_FILE = """
    UPDATE files SET (hash, pixels, taken, remark, camera, problem) = (
        ifnull(?6, hash), ifnull(?7, pixels), ifnull(?8, taken), ifnull(?9, remark),
        ifnull(?10, camera), ifnull(?11, problem)
    ) WHERE (item, location, size, modified_ns, changed_ns) = (?1, ?2, ?3, ?4, ?5)
"""
LINK_EMBEDDING = """
    UPDATE files SET recipe = found.recipe, embedding = found.id FROM embeddings found
    WHERE found.recipe = ? AND found.hash = files.hash || files.box AND files.item = ?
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

    items: Sequence[str] = ()
    file_ids: Sequence[int] = ()
    embedding_ids: Sequence[int] = ()


class Cache:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.transaction = db.transaction

    def _files_where(self, condition: str, *parameters: Any) -> list[ImageFile]:
        rows = self._db.rows(f"SELECT {FILE_COLUMNS} FROM files WHERE {condition}", *parameters)
        return [
            ImageFile._make((*row[:-1], tagged_box(row[-1]) if row[-1] else None)) for row in rows
        ]

    def files(self) -> dict[str, ImageFile]:
        """Every file found by the last scan, readable or not."""
        return {file.path: file for file in self._files_where(f"{FRAMES} ORDER BY item")}

    def files_at(self, items: Iterable[str]) -> dict[str, ImageFile]:
        """By the name of a box or the path of a file."""
        return {file.item: file for file in self._files_where(f"item {LISTED}", listed(items))}

    def file(self, item: str) -> ImageFile | None:
        return self.files_at([item]).get(item)

    def files_with_hash(self, content_hash: str) -> list[ImageFile]:
        return self._files_where(f"hash = ? AND {FRAMES} LIMIT 100", content_hash)

    def file_ids(self) -> list[int]:
        return self._db.column(f"SELECT id FROM files WHERE {READABLE}")

    def is_scanned(self) -> bool:
        return self.note("subfolders") is not None

    def readable_items(self) -> list[str]:
        return self._db.column(f"SELECT item FROM files WHERE {READABLE} ORDER BY item")

    def unembedded(self, recipe: str, count: int = -1) -> list[ImageFile]:
        """In a fixed, scattered order, so that any beginning resembles the whole folder."""
        order = "ORDER BY (id * 2654435761) % 4294967296 LIMIT ?"
        return self._files_where(f"{READABLE} AND recipe IS NOT ? {order}", recipe, count)

    def embedded(self, recipe: str) -> EmbeddedFiles:
        sql = f"SELECT item, id, embedding FROM files WHERE {READABLE} AND recipe = ?"
        return EmbeddedFiles(
            *zip(*self._db.rows(f"{sql} ORDER BY +hash, item", recipe), strict=True)
        )

    def first_embedded(self, recipe: str, count: int) -> list[ImageFile]:
        """Those with the lowest hashes, which are a fair and lasting sample."""
        condition = f"{READABLE} AND recipe = ? ORDER BY hash, box LIMIT ?"
        return list({f.content: f for f in self._files_where(condition, recipe, count)}.values())

    def identical_files(self) -> list[list[str]]:
        rows = self._db.rows(
            f"""SELECT json_group_array(item) FROM files WHERE {READABLE} AND hash IN
            (SELECT hash FROM files GROUP BY hash HAVING count(*) > 1)
            GROUP BY hash, box HAVING count(*) > 1"""
        )
        return [sorted(json.loads(items)) for (items,) in rows]

    def has_times(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM files WHERE taken NOT NULL LIMIT 1"))

    def dated(self) -> list[ImageFile]:
        return self._files_where(f"taken NOT NULL AND problem IS NULL AND {FRAMES}")

    def undated(self) -> list[ImageFile]:
        """The files that have not been asked for their camera and capture time."""
        return self._files_where(f"camera IS NULL AND problem IS NULL AND {FRAMES}")

    def bursts(self) -> dict[str, str]:
        """By path, as last worked out."""
        return dict(
            self._db.rows(f"SELECT item, burst FROM files WHERE burst NOT NULL AND {FRAMES}")
        )

    def burst_of(self, item: str) -> list[ImageFile]:
        """Every item of the burst that this one is in, in order of time."""
        own = "burst = (SELECT burst FROM files WHERE item = ?)"
        return self._files_where(f"{own} AND {READABLE} ORDER BY taken, path, id", item)

    def burst_frames(self) -> list[tuple[str, str, str]]:
        """The path, burst and hash of each frame of a burst that is an item, in order of time."""
        sql = (
            f"SELECT item, burst, hash FROM files WHERE burst NOT NULL AND {READABLE} AND {FRAMES}"
        )
        return self._db.rows(f"{sql} AND hash NOT NULL ORDER BY burst, taken, item")

    def set_bursts(self, bursts: Mapping[str, str]) -> None:
        with self._db.transaction():
            before = self.bursts()
            changed = {path for path, _ in before.items() ^ bursts.items()}
            sql = "UPDATE files SET burst = ? WHERE item = ?"
            self._db.run_each(sql, ((bursts.get(path), path) for path in changed))
            if before != self.bursts():
                self.note_pool_change()

    def taken_between(self, first_day: str, last_day: str) -> list[int]:
        """The ids of files captured on these days or between them. An empty day is no limit."""
        sql = "SELECT id FROM files WHERE substr(taken, 1, 10) BETWEEN ? AND ?"
        return self._db.column(sql, first_day, last_day or "9999")

    def count_images(self) -> int:
        """A frame with boxes counts as that many."""
        sql = "SELECT sum(files) FROM tally WHERE state NOT IN (?, ?)"
        return self._db.value(sql, SKIPPED, UNCOUNTED) or 0

    def count_embedded(self, recipe: str) -> int:
        return self._db.value("SELECT files FROM tally WHERE state = ?", recipe) or 0

    def count_skipped(self) -> int:
        return self.count_embedded(SKIPPED)

    def problems(self) -> dict[str, str]:
        """Why each skipped file was skipped, by path."""
        sql = f"SELECT item, problem FROM files WHERE problem IS NOT NULL AND {FRAMES}"
        return dict(self._db.rows(f"{sql} ORDER BY item"))

    def remarks(self) -> list[str]:
        """On the files that are read only in part, and the kinds that are not read at all."""
        sql = "SELECT item || ': ' || remark FROM files WHERE remark NOT NULL ORDER BY +item"
        unread = (self.note("unread") or {}).items()
        return [f"{kind} files, which are not read: {n:,}" for kind, n in unread] + self._db.column(
            sql
        )

    def pool_revision(self) -> int:
        """A number that changes whenever embedded images come or go."""
        return self.note("pool") or 0

    def note_pool_change(self, *, by_loss: bool = False) -> None:
        for name in ("pool", "losses")[: 1 + by_loss]:
            self._note_change(name)

    def _note_change(self, name: str) -> None:
        # Random, so that a rebuilt cache never repeats a number that some process remembers.
        self._db.run("INSERT OR REPLACE INTO notes VALUES (?, abs(random() / 2))", name)

    @contextmanager
    def _noting_losses(self) -> Iterator[None]:
        """One transaction, after which a model may have rows that are no longer items."""
        in_pool = "SELECT sum(files) FROM tally WHERE state NOT IN ('', ?, ?)"
        with self._db.transaction():
            before = self._db.value(in_pool, SKIPPED, UNCOUNTED)
            yield
            if before and before != self._db.value(in_pool, SKIPPED, UNCOUNTED):
                self.note_pool_change(by_loss=True)

    def list_files(
        self, files: Sequence[ImageFile], *, problems: Mapping[str, str], gone: Collection[str]
    ) -> None:
        """A path keeps its id, its boxes and its embedding only with the same content."""
        replacing = "DELETE FROM files WHERE item = ? AND NOT ifnull(hash = ?, 0)"
        contents = {file.path: file.hash for file in files} | dict.fromkeys(gone)
        with self._noting_losses():
            self._db.run_each(replacing, contents.items())
            self._db.run_each(LIST_FILE, ((*f[:-1], problems.get(f.path)) for f in files))
            self._note_change("listing")

    def listed_boxes(self, paths: Iterable[str] | None = None) -> dict[str, set[Box | None]]:
        """The items of these frames, or of all that have boxes. None is the frame as a whole."""
        sql, found = "SELECT path, box FROM files WHERE", defaultdict(set)
        among = LISTED if paths is not None else "IN (SELECT path FROM files WHERE box != '')"
        both = f"{sql} box != '' AND path {among} UNION ALL {sql} is_item AND item {among}"
        for path, tag in self._db.rows(both, *([] if paths is None else [listed(paths)] * 2)):
            found[path].add(tagged_box(tag))
        return found

    def list_boxes(self, wanted: Mapping[str, set[Box | None]]) -> None:
        """Make these the items of each frame."""
        db, setting = self._db, "UPDATE files SET is_item = ? WHERE item = ?"
        with db.transaction():
            now = self.listed_boxes(wanted)
            old, new = (
                [(path, box_tag(box)) for path in wanted for box in one[path] - other[path]]
                for one, other in ((now, wanted), (wanted, now))
            )
            with self._noting_losses():
                db.run_each("DELETE FROM files WHERE item = ? || ? AND box != ''", old)
                db.run_each(setting, ((False, path) for path, tag in old if not tag))
            db.run_each(LIST_BOX, sorted(row for row in new if row[1]))
            db.run_each(setting, ((True, path) for path, tag in new if not tag))
            if any(not tag for _, tag in new):
                self.note_pool_change(by_loss=True)

    def update_files(
        self,
        files: Sequence[ImageFile],
        *,
        problems: Mapping[str, str] = {},
        recipe: str | None = None,
    ) -> None:
        """Keep what reading them showed. With a `recipe`, join each to its content's embedding."""
        frames = {file.path: (*file[:-1], problems.get(file.path)) for file in files}
        with self._db.transaction():
            undated = self._db.value(
                f"SELECT 1 FROM files WHERE camera IS NULL AND item {LISTED}", listed(frames)
            )
            self._db.run_each(IDENTIFY_FILE, frames.values())
            if undated:
                self._note_change("listing")
            if recipe and len(problems) < len(frames):
                self._db.run_each(LINK_EMBEDDING, [(recipe, file.item) for file in files])
                self.note_pool_change()

    def embedding_id(self, recipe: str, content_hash: str) -> int | None:
        sql = "SELECT id FROM embeddings WHERE recipe = ? AND hash = ?"
        return self._db.value(sql, recipe, content_hash)

    def embedded_hashes(self, recipe: str) -> frozenset[str]:
        return frozenset(self._db.column("SELECT hash FROM embeddings WHERE recipe = ?", recipe))

    def embedding_ids(self, recipe: str) -> dict[str, int]:
        """By the name of each item whose content is embedded under this recipe."""
        sql = """SELECT item, e.id FROM embeddings e CROSS JOIN files
            ON files.hash = substr(e.hash, 1, instr(e.hash || '@', '@') - 1)
            WHERE e.recipe = ? AND e.hash = files.hash || box"""
        return dict(self._db.rows(sql, recipe))

    def embeddings_under(self, recipe: str) -> dict[str, tuple[int, int]]:
        """The id and the size of each, by what it was stored under."""
        sql = "SELECT hash, id, length(data) FROM embeddings WHERE recipe = ?"
        return {name: (number, size) for name, number, size in self._db.rows(sql, recipe)}

    def add_embeddings(self, recipe: str, by_hash: Mapping[str, bytes]) -> None:
        sql = "INSERT OR IGNORE INTO embeddings (recipe, hash, data) VALUES (?, ?, ?)"
        has_projection = "SELECT 1 FROM projections WHERE instr(? || '/', recipe || '/') = 1"
        with self._db.transaction():
            # They would lie among others that the next projection makes.
            if by_hash and not self._db.value(has_projection, recipe):
                raise CacheClearedError("The cache was deleted meanwhile. Try again.")
            self._db.run_each(sql, [(recipe, *row) for row in by_hash.items()])

    def discard_embeddings(self, ids: Sequence[int], problem: str) -> None:
        """Their files are skipped until they are tried again."""
        unlinking = f"UPDATE files SET recipe = NULL WHERE embedding {LISTED} RETURNING path"
        with self._db.transaction():
            paths = listed(self._db.column(unlinking, listed(ids)))
            self._db.run(f"UPDATE files SET problem = ? WHERE item {LISTED}", problem, paths)
            self._db.run(f"DELETE FROM embeddings WHERE id {LISTED}", listed(ids))
            self.note_pool_change(by_loss=True)

    def drop_embeddings(self, ids: Sequence[int]) -> None:
        """Those that no file is joined to."""
        self._db.run(f"DELETE FROM embeddings WHERE id {LISTED}", listed(ids))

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
