"""The pictures that something was said of, their items, and where each is now."""

from collections.abc import Sequence
from typing import NamedTuple

from fieldmark.store.boxes import box_tag
from fieldmark.store.database import Database
from fieldmark.store.records import ImageFile

NAME_ITEMS = """
    UPDATE items SET name = (SELECT path || box FROM images WHERE images.id = image_id AND has_path)
    WHERE image_id = ?
"""
NEW_ITEM = """
    INSERT INTO items (image_id, box, name)
    VALUES (?1, ?2, (SELECT path || ?2 FROM images WHERE id = ?1 AND has_path)) RETURNING id
"""


class Picture(NamedTuple):
    id: int
    path: str
    has_path: bool
    """False once another picture lies where it was last seen."""
    size: int
    hash: str
    pixels: str | None
    worth: int
    """2 with a person's word on it, 1 with any other decision or a box, and else 0."""


def all_pictures(db: Database) -> list[Picture]:
    rows = db.rows(
        """SELECT images.id, path, has_path, size, hash, pixels,
        max((status NOT NULL OR box != '' AND presence IS 'there')
            + ifnull(status NOT IN ('accepted', 'skipped'), 0))
        FROM images JOIN items ON image_id = images.id GROUP BY images.id"""
    )
    return list(map(Picture._make, rows))


def place(db: Database, pictures: Sequence[Picture]) -> None:
    """Store where they are now. Whatever had one of their paths loses it."""
    paths = [picture.path for picture in pictures if picture.has_path]
    for path in paths:
        _vacate(db, path)
    db.run_each(
        "UPDATE images SET (path, has_path, size, hash, pixels) = (?, ?, ?, ?, ?) WHERE id = ?",
        ((*picture[1:6], picture.id) for picture in pictures),
    )
    db.run_each(NAME_ITEMS, ([picture.id] for picture in pictures))


def item_for(db: Database, file: ImageFile) -> int:
    """The id to store with an event about this file, or about its box."""
    place = _image_for(db, file), box_tag(file.box)
    known = db.value("SELECT id FROM items WHERE image_id = ? AND box = ?", *place)
    return known or db.value(NEW_ITEM, *place)


def _image_for(db: Database, file: ImageFile) -> int:
    there = db.rows("SELECT id, hash, pixels FROM images WHERE path = ? AND has_path", file.path)
    for image, content, pixels in there:
        if content == file.hash or (pixels and pixels == file.pixels):
            return image
    # The file has moved or gone since it was listed.
    if there or not file.location:
        sql = "SELECT id FROM images WHERE hash = ? ORDER BY path != ?"
        if image := db.value(sql, file.hash, file.path):
            return image
    if there and file.location:
        _vacate(db, file.path)
    sql = "INSERT INTO images (path, has_path, size, hash, pixels) VALUES (?, ?, ?, ?, ?)"
    values = (file.path, bool(file.location), file.size, file.hash, file.pixels)
    return db.value(f"{sql} RETURNING id", *values)


def _vacate(db: Database, path: str) -> None:
    sql = "UPDATE images SET has_path = 0 WHERE path = ? AND has_path RETURNING id"
    db.run_each(NAME_ITEMS, db.rows(sql, path))
