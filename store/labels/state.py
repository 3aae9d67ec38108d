"""Where things stand now. Each read is a query of the state tables, by the items' names."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fieldmark.store.boxes import Box, parse_item, tagged_box
from fieldmark.store.database import LISTED, Database, listed
from fieldmark.store.labels.classes import Classes
from fieldmark.store.records import TRUSTED, Decision, ImageFile, Status

DECISIONS = """
    SELECT {key}, status, c.name, class_id, annotator, at, action, note, confidence, is_confirmed,
        iif(is_disputed, json_array(other_annotator, other_status, other.name), NULL),
        pinned_as = class_id, referred_by
    FROM items LEFT JOIN classes c ON c.id = class_id
    LEFT JOIN classes other ON other.id = other_class
    WHERE status NOT NULL AND {condition} ORDER BY action, items.id
"""
# Labelled pictures whose path another has taken, while nobody has spoken on that one.
REPLACED = """items.name IS NULL AND class_id AND NOT is_released AND NOT EXISTS (
    SELECT 1 FROM images was JOIN images now ON now.path = was.path AND now.has_path
    JOIN items part ON part.image_id = now.id
    WHERE was.id = items.image_id AND part.status IN ('expert', 'imported', 'unusable')
)"""
WITH_IMAGES = "items JOIN images ON images.id = image_id"
AS_FILE = "path, size, hash, pixels, box"
BOXES = f"SELECT path, box, detection FROM {WITH_IMAGES} WHERE box != ''"
# The cell with an image's rows as another tool wrote them. No heading starts with a space.
KEPT_ROWS = " rows"


class Counts(NamedTuple):
    trusted: Counter[int]
    """The labels in each class, accepted ones apart."""
    accepted: Counter[int]

    @property
    def total(self) -> int:
        return self.trusted.total() + self.accepted.total()


class Replaced(NamedTuple):
    picture: ImageFile
    decision: Decision
    columns: str | None


class State:
    def __init__(self, db: Database) -> None:
        self._db = db

    def classes(self) -> Classes:
        return Classes(self._db)

    def counts(self) -> Counts:
        counts = Counts(Counter(), Counter())
        for own, status, items in self._db.rows("SELECT * FROM tally WHERE class_id AND items"):
            (counts.trusted if status in TRUSTED else counts.accepted)[own] += items
        return counts

    def has_any(self, statuses: Iterable[str]) -> bool:
        sql = f"SELECT 1 FROM tally WHERE items AND status {LISTED}"
        return bool(self._db.value(sql, listed(statuses)))

    def _decisions(self, condition: str, *values: Any, key: str = "items.name") -> Any:
        rows = self._db.rows(DECISIONS.format(key=key, condition=condition), *values)
        return {
            name: Decision._make([*said, dissent and (*json.loads(dissent),), bool(pinned), asker])
            for name, *said, dissent, pinned, asker in rows
            if name
        }

    def decisions(self, items: Iterable[str] | None = None) -> dict[str, Decision]:
        """Of these items or of all, oldest first."""
        if items is None:
            return self._decisions("1")
        return self._decisions(f"items.name {LISTED}", listed(items))

    def with_status(self, *statuses: Status) -> dict[str, Decision]:
        return self._decisions(f"status {LISTED}", listed(statuses))

    def disputed(self) -> dict[str, Decision]:
        return self._decisions("is_disputed")

    def referred_to(self, annotator: str) -> dict[str, Decision]:
        """Those on which a colleague waits for a second opinion, which this one may give."""
        passed = "SELECT value FROM json_each(passed_by)"
        return self._decisions(f"referred_by != ?1 AND ?1 NOT IN ({passed})", annotator)

    def pinned(self) -> list[tuple[str, int]]:
        """Each pinned item and its class, in the order of pinning."""
        sql = "SELECT name, class_id FROM items WHERE pinned_as = class_id AND +name NOT NULL"
        return self._db.rows(f"{sql} ORDER BY pinned_in, id")

    def labels(self) -> dict[str, str]:
        sql = "SELECT items.name, c.name FROM items JOIN classes c ON c.id = class_id"
        return dict(self._db.rows(f"{sql} WHERE items.name NOT NULL ORDER BY action, items.id"))

    def teaching(self, *, after: int = 0) -> dict[str, int]:
        """What a model may learn from."""
        sql = f"SELECT name, class_id FROM items WHERE +name NOT NULL AND status {LISTED}"
        rows = self._db.rows(f"{sql} AND action > ? ORDER BY action, id", listed(TRUSTED), after)
        classes = self.classes()
        return {name: own for name, own in rows if own in classes.teaching}

    def changes(self, since: int) -> list[tuple[str, Status | None, int, int, str | None]]:
        """Each item that changed after a revision: status, class, action and rejected classes."""
        sql = "SELECT name, status, ifnull(class_id, 0), ifnull(action, 0), rejected FROM items"
        return self._db.rows(f"{sql} WHERE revision > ? AND +name NOT NULL", since)

    def has_moves(self, since: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM actions WHERE id > ? AND kind = 'move'", since))

    def columns(self, *, with_kept_rows: bool = False) -> dict[str, dict[str, str]]:
        """The extra columns that tables brought for each item, such as site or camera."""
        sql = "SELECT name, columns FROM items WHERE columns NOT NULL AND +name NOT NULL"
        found = {name: json.loads(cells) for name, cells in self._db.rows(sql)}
        for cells in () if with_kept_rows else found.values():
            cells.pop(KEPT_ROWS, None)
        return found

    def columns_of(self, item: str) -> str | None:
        """As JSON."""
        return self._db.value("SELECT columns FROM items WHERE name = ?", item)

    def told_apart(self, items: Iterable[str]) -> dict[str, set[int]]:
        """Items that share one of these numbers were said not to be duplicates of each other."""
        sql = f"SELECT name, distinct_in FROM items WHERE distinct_in NOT NULL AND name {LISTED}"
        return {name: {*json.loads(said)} for name, said in self._db.rows(sql, listed(items))}

    def annotators(self) -> list[str]:
        sql = "SELECT DISTINCT annotator FROM steps WHERE state = 'done' ORDER BY 1"
        return self._db.column(sql)

    def signed_by(self, annotator: str) -> list[str]:
        return self._db.column("SELECT name FROM items WHERE annotator = ?", annotator)

    def opinions(self) -> list[tuple[int, int]]:
        """The classes that two experts gave to one item, before any review settled it."""
        return self._db.rows("SELECT first_opinion, second_opinion FROM items WHERE first_opinion")

    def imports(self) -> list[int]:
        """The ones that stand."""
        sql = "SELECT id FROM actions CROSS JOIN steps USING (id) WHERE kind = 'import'"
        return self._db.column(f"{sql} AND state = 'done'")

    def _files(self, condition: str, *values: Any) -> list[ImageFile]:
        rows = self._db.rows(f"SELECT {AS_FILE} FROM {WITH_IMAGES} WHERE {condition}", *values)
        return [_as_file(*row) for row in rows]

    def files(self, items: Iterable[str]) -> dict[str, ImageFile]:
        """As the log remembers them, whether or not they are still there."""
        return {file.item: file for file in self._files(f"name {LISTED}", listed(items))}

    def boxes(
        self, paths: Iterable[str] | None = None, *, removed: bool = False
    ) -> dict[str, dict[Box, dict[str, Any]]]:
        """The boxes of these frames or of all, with what a detector said of each."""
        sql = f"{BOXES} AND has_path AND presence " + ("NOT NULL" if removed else "= 'there'")
        chosen = [] if paths is None else [listed(paths)]
        found = defaultdict[str, dict[Any, Any]](dict)
        for path, tag, detection in self._db.rows(
            sql + f" AND path {LISTED}" * len(chosen), *chosen
        ):
            found[path][tagged_box(tag)] = json.loads(detection or "{}")
        return dict(found)

    def boxes_left_behind(self, picture: ImageFile) -> list[tuple[Box | None, str | None]]:
        """Those of a picture whose path another has taken, with their detector's JSON."""
        sql = f"{BOXES} AND presence = 'there' AND NOT has_path AND hash = ? AND path = ?"
        rows = self._db.rows(sql, picture.hash, picture.path)
        return [(tagged_box(tag), detection) for _, tag, detection in rows]

    def has_boxes(self) -> bool:
        """Or has ever had one."""
        return bool(self._db.value("SELECT 1 FROM items INDEXED BY boxes WHERE box != '' LIMIT 1"))

    def boxed_frames(self, since: int) -> list[str]:
        """The frames that have had a box, and of which anything changed after a revision."""
        if not self.has_boxes():
            return []
        return self._db.column(
            f"""SELECT DISTINCT path FROM {WITH_IMAGES} WHERE revision > ? AND has_path
            AND EXISTS (SELECT 1 FROM items b WHERE b.image_id = images.id AND b.box != '')""",
            since,
        )

    def accepting_actions(self) -> list[int]:
        return self._db.column("SELECT DISTINCT action FROM items WHERE status = 'accepted'")

    def accepted_files(self) -> list[ImageFile]:
        return self._files("status = 'accepted'")

    def replaced(self) -> list[Replaced]:
        """The labels that are held back since another picture has their path, oldest first."""
        decisions = self._decisions(REPLACED, key="items.id")
        sql = f"SELECT items.id, columns, {AS_FILE} FROM {WITH_IMAGES} WHERE items.id {LISTED}"
        return [
            Replaced(_as_file(*file), decisions[item], columns)
            for item, columns, *file in self._db.rows(f"{sql} ORDER BY action", listed(decisions))
        ]


def cells_of(columns: Mapping[str, Mapping[str, str]], item: str) -> Mapping[str, str]:
    """An item's imported columns. A box has those of its frame too."""
    path, box = parse_item(item)
    return {**columns.get(path, {}), **columns.get(item, {})} if box else columns.get(item, {})


def _as_file(path: str, size: int, content: str, pixels: str | None, tag: str) -> ImageFile:
    return ImageFile(path, b"", size, hash=content, pixels=pixels, box=tagged_box(tag))
