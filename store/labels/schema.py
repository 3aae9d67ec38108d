"""The tables of labels.db. A released migration is never edited: add another to the list."""

import uuid
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database


def create_label_log(db: "Database") -> None:
    db.table("settings").create({"name": str, "value": str}, pk="name")
    db.table("settings").insert({"name": "id", "value": uuid.uuid4().hex})
    db.table("images").create(
        {"id": int, "path": str, "hash": str, "size": int}, pk="id", not_null={"path"}
    ).create_index(["path"], unique=True)
    db.table("classes").create({"id": int, "name": str}, pk="id", not_null={"name"}).create_index(
        ["name"], unique=True
    )
    db.table("accounts").create({"name": str, "password_hash": str}, pk="name")
    # An action is one thing that a person did, made of events. An undo or a redo has no events
    # of its own: it switches its target off or on. Audits are actions that cannot be undone.
    db.table("actions").create(
        {"id": int, "key": str, "kind": str, "annotator": str, "at": str, "target": int},
        pk="id",
        not_null={"key", "kind", "annotator", "at"},
        foreign_keys=[("target", "actions", "id")],
    ).create_index(["key"], unique=True).create_index(["target"])
    db.table("events").create(
        {
            "id": int,
            "action_id": int,
            "kind": str,
            "image_id": int,
            "class_id": int,
            "text": str,
            "hash": str,
            "suggested": str,
            "model": int,
        },
        pk="id",
        not_null={"action_id", "kind"},
        foreign_keys=[
            ("action_id", "actions", "id"),
            ("image_id", "images", "id"),
            ("class_id", "classes", "id"),
        ],
    ).create_index(["action_id"])
    for table in ("actions", "events"):
        for change in ("UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {table}_refuse_{change.lower()} BEFORE {change} ON {table} "
                "BEGIN SELECT RAISE(ABORT, 'the label log is append-only'); END"
            )


# The schema's version is the length of this list.
MIGRATIONS = [create_label_log]
