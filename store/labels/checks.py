"""A check: a random sample, its frozen guesses and its blind answers. Closed, it never changes."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from fieldmark.store.database import Database
from fieldmark.store.labels.classes import Classes
from fieldmark.store.labels.log import Log
from fieldmark.store.labels.pictures import item_for
from fieldmark.store.records import ImageFile

CHECKS = "SELECT id, at, terms, outcome FROM checks JOIN actions USING (id)"
DRAWS = """
    SELECT name, guess, draws.confidence, earlier_guesses, draws.status, answer, is_right
    FROM draws JOIN items ON items.id = item_id WHERE check_id = ? ORDER BY place
"""
# Those that nobody has spoken on, or passed over since the check began.
CANDIDATES = """
    SELECT name, guess, candidates.confidence FROM candidates
    JOIN items ON items.id = item_id
    WHERE name NOT NULL AND rejected IS NULL
    AND presence IS NOT 'removed' AND (status IS NULL OR status = 'skipped' AND action < ?)
"""


class Terms(NamedTuple):
    """What was fixed before any answer. Classes are ids, and 0 stands for no guess."""

    model: int
    labelled: list[tuple[int, int]]
    """Each class and its labels."""
    guessed: list[tuple[int, int]]
    """Each class and its guesses, of those that the sample was drawn from."""
    pool: int
    """The number of items in the project."""
    backbone: str
    accepted: int
    """How many accepted labels there were, which no sample is drawn from."""
    label: int | None = None
    """The one class whose guesses are checked, if not all."""
    max_error: float | None = None
    """Set when the guesses are to be accepted."""
    expected_error: float = 0
    expected_checks: int = 0
    risk: float = 0
    """The chance of a false pass that this attempt may use."""
    critical: Sequence[int] = ()
    earlier_models: Sequence[int] = ()
    """How many labels each of some earlier models had seen."""


class Check(NamedTuple):
    id: int
    """The action that opened it."""
    at: str
    terms: Terms
    outcome: dict[str, Any] | None
    """None while it is open."""

    @property
    def population(self) -> int:
        return sum(count for _, count in self.terms.guessed)

    @property
    def labels_then(self) -> int:
        return sum(count for _, count in self.terms.labelled)

    @property
    def is_acceptance(self) -> bool:
        return self.terms.max_error is not None

    @property
    def is_of_whole_pool(self) -> bool:
        return not self.is_acceptance and self.terms.label is None


class Draw(NamedTuple):
    """With its classes as they stand today."""

    item: str | None
    guess: int | None
    confidence: float
    """The model's own, before calibration."""
    earlier_guesses: Sequence[int | None]
    is_answered: bool
    answer: int | None
    is_right: bool | None
    """None where the expert did not decide, or named only the guess's parent."""


class Guess(NamedTuple):
    file: ImageFile
    class_id: int
    confidence: float
    earlier_guesses: Sequence[int] = ()


class Checks:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _where(self, condition: str) -> list[Check]:
        return [
            Check(own, at, Terms(**json.loads(terms)), outcome and json.loads(outcome))
            for own, at, terms, outcome in self._db.rows(f"{CHECKS} {condition}")
        ]

    def newest_first(self) -> list[Check]:
        return self._where("ORDER BY id DESC")

    def latest(self) -> Check | None:
        return next(iter(self._where("ORDER BY id DESC LIMIT 1")), None)

    def current(self) -> Check | None:
        """The one that is open."""
        return next(iter(self._where("WHERE outcome IS NULL")), None)

    def current_id(self) -> int | None:
        return self._db.value("SELECT id FROM checks WHERE outcome IS NULL")

    def __getitem__(self, own: int) -> Check:
        return self._where(f"WHERE id = {own:d}")[0]

    def progress(self, check: Check) -> tuple[int, int]:
        """How many are answered, of how many drawn."""
        sql = "SELECT count(status), count(*) FROM draws WHERE check_id = ?"
        return self._db.rows(sql, check.id)[0]

    def awaited(self) -> list[str]:
        """The items of the open check that have no answer yet, in the order drawn."""
        return self._db.column(
            """SELECT name FROM draws CROSS JOIN items ON items.id = item_id
            WHERE check_id = (SELECT id FROM checks WHERE outcome IS NULL)
            AND draws.status IS NULL AND name NOT NULL ORDER BY place"""
        )

    def draws(self, check: Check) -> list[Draw]:
        """The whole sample, in the order drawn."""
        classes, found = Classes(self._db), []
        for row in self._db.rows(DRAWS, check.id):
            item, guess, confidence, earlier, status, answer, is_right = row
            if check.outcome is None:
                is_right = _is_right(classes, guess, status, answer)
            guess, answer, *earlier = map(classes.id_of, (guess, answer, *json.loads(earlier)))
            found.append(Draw(item, guess, confidence, earlier, bool(status), answer, is_right))
        return found

    def counted(self, check: Check) -> list[Draw]:
        """The start of the sample, up to its last answer. Passing over an item cannot help."""
        draws = self.draws(check)
        answered = [place + 1 for place, draw in enumerate(draws) if draw.is_answered]
        return draws[: check.outcome["checks"] if check.outcome else max(answered, default=0)]

    def candidates(self, check: Check) -> list[tuple[str, int, float]]:
        """The frozen guesses that could still be accepted: item, class and confidence."""
        return self._db.rows(CANDIDATES, check.id)

    def open(
        self, terms: Terms, sample: Iterable[Guess], candidates: Iterable[Guess], annotator: str
    ) -> None:
        """It cannot be undone: a sample that could be taken back would not be random."""
        db = self._db
        with db.transaction():
            check = Log(db).add_action("check", annotator)
            db.run("INSERT INTO checks VALUES (?, ?, NULL)", check, json.dumps(terms._asdict()))
            rows = [
                (check, item_for(db, file), place, guess, confidence, json.dumps(earlier))
                for place, (file, guess, confidence, earlier) in enumerate(sample)
            ]
            db.run_each("INSERT INTO draws VALUES (?, ?, ?, ?, ?, ?, NULL, NULL, NULL)", rows)
            frozen = [(item_for(db, guess.file), *guess[1:3]) for guess in candidates]
            db.run_each("INSERT INTO candidates VALUES (?, ?, ?)", frozen)

    def close(self, check: Check, annotator: str, **outcome: Any) -> None:
        with self._db.transaction():
            Log(self._db).add_action("check", annotator)
            self.seal(check, {"checks": len(self.counted(check))} | outcome)

    def seal(self, check: Check, outcome: dict[str, Any]) -> None:
        """Fix which guesses were right, whatever becomes of the labels and classes."""
        sql = "SELECT item_id, guess, status, answer FROM draws WHERE check_id = ?"
        classes, draws = Classes(self._db), self._db.rows(sql, check.id)
        self._db.run_each(
            "UPDATE draws SET is_right = ? WHERE check_id = ? AND item_id = ?",
            [(_is_right(classes, *said), check.id, item) for item, *said in draws],
        )
        self._db.run("UPDATE checks SET outcome = ? WHERE id = ?", json.dumps(outcome), check.id)
        self._db.run("DELETE FROM candidates")


def _is_right(classes: Classes, guess: int, status: str | None, answer: int | None) -> bool | None:
    guessed, answered = classes.get(guess), classes.get(answer)
    if answer is None or (guessed and answered and answered.name == guessed.parent):
        return False if status == "unusable" else None
    return answered is not None and answered == guessed
