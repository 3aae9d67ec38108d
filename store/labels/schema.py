"""The tables of labels.db: who is who, the log, and the state that the log adds up to."""


def _refusing(table: str, reason: str, when: str = "1") -> str:
    return "\n\n".join(
        f"CREATE TRIGGER {table}_refuse_{change.lower()} BEFORE {change} ON {table} WHEN {when} "
        f"BEGIN SELECT RAISE(ABORT, '{reason}'); END"
        for change in ("UPDATE", "DELETE")
    )


def _counting(row: str, by: int) -> str:
    return f"""INSERT INTO tally SELECT ifnull({row}.class_id, 0), {row}.status, {by}
    WHERE {row}.name NOT NULL AND {row}.status NOT NULL
    ON CONFLICT DO UPDATE SET items = items + {by};"""


_IS_CLOSED = "(SELECT outcome NOT NULL FROM checks WHERE id = old.check_id)"

PROJECT = """CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT)

INSERT INTO settings VALUES ('id', lower(hex(randomblob(16))))

CREATE TABLE accounts (name TEXT PRIMARY KEY, password_hash TEXT)"""

ITEM_INDEXES = """CREATE UNIQUE INDEX items_by_image ON items (image_id, box)

CREATE INDEX boxes ON items (image_id) WHERE box != ''"""

IMPORT_INDEX = "CREATE INDEX imports ON actions (id) WHERE kind = 'import'"

LOG = f"""-- Only pictures that something was said of. A path is where one was last seen; it
-- `has_path` unless another picture lies there now.
CREATE TABLE images (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, has_path INTEGER NOT NULL,
    size INTEGER, hash TEXT, pixels TEXT
)

CREATE UNIQUE INDEX images_by_path ON images (path) WHERE has_path

CREATE INDEX images_by_hash ON images (hash)

-- From `name` on it is state. `stands_for` is its own id, another's once merged, or else null.
CREATE TABLE classes (
    id INTEGER PRIMARY KEY, first_name TEXT NOT NULL,
    name TEXT, description TEXT, parent TEXT, is_critical INTEGER, stands_for INTEGER,
    is_used INTEGER NOT NULL DEFAULT 0, scientific_name TEXT, taxon_id TEXT, is_nothing INTEGER
)

CREATE INDEX classes_by_name ON classes (name)

-- A whole image, or a box in one. It has a name while its image has a path.
-- From `revision` on it is state.
CREATE TABLE items (
    id INTEGER PRIMARY KEY, image_id INTEGER NOT NULL REFERENCES images, name TEXT UNIQUE,
    box TEXT NOT NULL DEFAULT '',
    revision INTEGER, status TEXT, class_id INTEGER, annotator TEXT, at TEXT, action INTEGER,
    note TEXT, confidence REAL, is_confirmed INTEGER, other_annotator TEXT, other_status TEXT,
    other_class INTEGER, is_disputed INTEGER, first_opinion INTEGER, second_opinion INTEGER,
    referred_by TEXT, passed_by TEXT, pinned_as INTEGER, pinned_in INTEGER, rejected TEXT,
    columns TEXT, is_released INTEGER, distinct_in TEXT, presence TEXT, detection TEXT
)

{ITEM_INDEXES}

CREATE INDEX items_by_revision ON items (revision)

CREATE INDEX disputed_items ON items (action) WHERE is_disputed

CREATE INDEX referred_items ON items (action) WHERE referred_by NOT NULL

CREATE INDEX pinned_items ON items (pinned_in) WHERE pinned_as = class_id

CREATE TABLE tally (class_id INTEGER, status TEXT, items INTEGER, PRIMARY KEY (class_id, status))

CREATE TRIGGER tally_items AFTER UPDATE OF name, status, class_id ON items
BEGIN {_counting("old", -1)} {_counting("new", 1)} END

-- One thing that a person did. An undo or a redo has no events: it switches its target.
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
    annotator TEXT NOT NULL, at TEXT NOT NULL, target INTEGER REFERENCES actions
)

{IMPORT_INDEX}

CREATE TABLE events (
    id INTEGER PRIMARY KEY, action_id INTEGER NOT NULL REFERENCES actions, kind TEXT NOT NULL,
    item_id INTEGER REFERENCES items, class_id INTEGER REFERENCES classes, text TEXT,
    suggested TEXT, model INTEGER, believed INTEGER, check_id INTEGER
)

CREATE INDEX events_by_action ON events (action_id)

CREATE INDEX events_by_item ON events (item_id)

CREATE INDEX events_by_class ON events (class_id)

{_refusing("actions", "the label log is append-only")}

{_refusing("events", "the label log is append-only")}

-- State: whether each action with events is 'done', 'undone', or 'dropped' and past redoing.
CREATE TABLE steps (id INTEGER PRIMARY KEY, annotator TEXT, state TEXT)

CREATE INDEX steps_by_annotator ON steps (annotator, state, id)

CREATE VIEW standing_events AS SELECT events.* FROM events
CROSS JOIN steps ON steps.id = action_id AND state = 'done'

CREATE TABLE checks (id INTEGER PRIMARY KEY REFERENCES actions, terms TEXT NOT NULL, outcome TEXT)

CREATE UNIQUE INDEX one_open_check ON checks (outcome IS NULL) WHERE outcome IS NULL

-- A check's sample, with the frozen guesses and the blind answers.
CREATE TABLE draws (
    check_id INTEGER REFERENCES checks, item_id INTEGER REFERENCES items, place INTEGER,
    guess INTEGER, confidence REAL, earlier_guesses TEXT, status TEXT, answer INTEGER,
    is_right INTEGER, PRIMARY KEY (check_id, item_id)
)

-- The guesses that the open check will accept if it passes.
CREATE TABLE candidates (
    item_id INTEGER PRIMARY KEY REFERENCES items, guess INTEGER, confidence REAL
)

{_refusing("checks", "a closed check never changes", "old.outcome NOT NULL")}

{_refusing("draws", "a closed check never changes", _IS_CLOSED)}"""
