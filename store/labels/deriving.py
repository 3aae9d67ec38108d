"""Keeping the state tables in step with the log, inside the transaction that changes it."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import astuple, fields
from operator import attrgetter

from fieldmark.store.database import LISTED, Database, listed
from fieldmark.store.labels.rules import ClassState, ItemEvent, ItemState, class_states, item_state

CHUNK = 20_000
ITEM_COLUMNS = [field.name for field in fields(ItemState)]
ITEM_EVENTS = f"""
    SELECT item_id, e.kind, class_id, stands_for, text, believed, action_id, a.kind = 'import',
        annotator, at
    FROM standing_events e CROSS JOIN actions a ON a.id = action_id
    LEFT JOIN classes ON classes.id = class_id
    WHERE item_id {LISTED} ORDER BY item_id, e.id
"""
SET_ITEM = f"""
    UPDATE items SET revision = (SELECT max(id) FROM actions),
    {", ".join(f"{name} = ?" for name in ITEM_COLUMNS)} WHERE id = ?
"""
SET_CLASS = f"""
    UPDATE classes SET {", ".join(f"{field.name} = ?" for field in fields(ClassState))}, is_used = ?
    WHERE id = ?
"""
ANSWER_DRAWS = f"""
    UPDATE draws SET (status, answer) = (
        SELECT kind, class_id FROM standing_events e
        WHERE e.item_id = draws.item_id AND e.check_id = draws.check_id ORDER BY e.id DESC LIMIT 1
    ) WHERE check_id = (SELECT id FROM checks WHERE outcome IS NULL) AND item_id {LISTED}
"""
# A class exists for as long as anything that stands uses it, so undoing its only label ends it.
IS_USED = """(
    EXISTS (SELECT 1 FROM standing_events WHERE class_id = classes.id AND kind != 'rejected')
)"""


def take_step(db: Database, action: int, kind: str, annotator: str, target: int | None) -> None:
    """Note an action in its annotator's history."""
    if kind in ("undo", "redo"):
        state = "undone" if kind == "undo" else "done"
        db.run("UPDATE steps SET state = ? WHERE id = ?", state, target)
    elif kind in ("edit", "import"):
        dropping = "UPDATE steps SET state = 'dropped' WHERE annotator = ? AND state = 'undone'"
        db.run(dropping, annotator)
        db.run("INSERT INTO steps VALUES (?, ?, 'done')", action, annotator)


def follow(db: Database, action: int) -> None:
    """After an action was done, undone or redone. Only what it touches is looked at."""
    touched = db.rows("SELECT item_id, class_id FROM events WHERE action_id = ?", action)
    items, classes = {item for item, _ in touched}, listed({own for _, own in touched})
    came_or_went = f"SELECT 1 FROM classes WHERE id {LISTED} AND is_used != {IS_USED}"
    if None in items or db.value(came_or_went, classes):
        sql = f"SELECT item_id FROM events WHERE class_id {LISTED}"
        items.update(db.column(sql, listed(_derive_classes(db))))
    _derive_items(db, items - {None})


def rebuild(db: Database) -> None:
    """Make all of the state anew from the log."""
    db.run("DELETE FROM steps")
    for action in db.rows("SELECT id, kind, annotator, target FROM actions ORDER BY id"):
        take_step(db, *action)
    _derive_classes(db)
    _derive_items(db, db.column("SELECT id FROM items"))


def _derive_items(db: Database, items: Collection[int]) -> None:
    ordered, as_row = sorted(items), attrgetter(*ITEM_COLUMNS)
    for start in range(0, len(ordered), CHUNK):
        chunk, events = ordered[start : start + CHUNK], defaultdict(list)
        for item, *event in db.rows(ITEM_EVENTS, listed(chunk)):
            events[item].append(ItemEvent._make(event))
        db.run_each(SET_ITEM, ((*as_row(item_state(events[item])), item) for item in chunk))
        db.run(ANSWER_DRAWS, listed(chunk))


def _derive_classes(db: Database) -> list[int]:
    """Returns those that now stand for another than before."""
    sql = "SELECT kind, class_id, text FROM standing_events WHERE item_id IS NULL ORDER BY id"
    edits = db.rows(sql)
    known = db.rows(f"SELECT id, first_name, stands_for, {IS_USED} FROM classes ORDER BY id")
    merged_into = {int(text) for kind, _, text in edits if kind == "merged"}
    used = {own: name for own, name, _, is_used in known if is_used or own in merged_into}
    states = {own: ClassState(name) for own, name, *_ in known} | class_states(used, edits)
    db.run_each(
        SET_CLASS,
        ((*astuple(state), own in used, own) for own, state in states.items()),
    )
    return [own for own, _, before, _ in known if states[own].stands_for != before]
