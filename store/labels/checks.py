"""A random sample of frozen guesses, as the label log records it."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fieldmark.store.records import Change, Decision, Event, ImageFile


class Terms(NamedTuple):
    """What was fixed before any answer. Classes have the names that they had then."""

    key: str
    model: int
    labelled: dict[str, int]
    """The labels in each class."""
    guessed: dict[str, int]
    """The guesses of each class that the sample was drawn from."""
    pool: int
    """The number of images in the project."""
    backbone: str
    accepted: int
    """How many accepted labels there were, which no sample is drawn from."""
    label: str | None = None
    """The one class whose guesses are checked, if not all."""
    max_error: float | None = None
    """Set when the guesses are to be accepted."""
    expected_error: float = 0
    expected_checks: int = 0
    risk: float = 0
    """The chance of a false pass that this attempt may use."""
    critical: tuple[str, ...] = ()
    earlier_models: tuple[int, ...] = ()
    """How many labels each of some earlier models had seen."""


class Draw(NamedTuple):
    guess: str | None
    confidence: float
    """The model's own, before calibration."""
    earlier_guesses: tuple[str | None, ...] = ()


@dataclass(frozen=True, eq=False)
class Audit:
    action: int
    annotator: str
    at: str
    terms: Terms
    names: Mapping[str | None, str | None]
    """What each class is called now; None if it was deleted."""
    sample: dict[str, Draw]
    """By path, in the order drawn."""
    answers: Mapping[str, Decision]
    """What was said without seeing the guess. A later change of mind does not count."""
    outcome: Mapping[str, Any] | None = None
    """None while answers are awaited."""

    @classmethod
    def opened_by(cls, event: Event, classes: Iterable[str]) -> "Audit":
        terms = Terms(**json.loads(event.text))
        return cls(event.action, event.annotator, event.at, terms, {n: n for n in classes}, {}, {})

    @property
    def population(self) -> int:
        return sum(self.terms.guessed.values())

    @property
    def label(self) -> str | None:
        return self.names.get(self.terms.label) or self.terms.label

    @property
    def is_acceptance(self) -> bool:
        return self.terms.max_error is not None

    def with_class_replaced(self, old: str, new: str | None) -> "Audit":
        names = {then: new if now == old else now for then, now in self.names.items()}
        moved = {
            p: said._replace(label=new) for p, said in self.answers.items() if said.label == old
        }
        return replace(self, names=names, answers={**self.answers, **moved})

    def with_answer(self, path: str, said: Decision) -> "Audit":
        if self.outcome is not None and path in self.answers:
            return self
        return replace(self, answers={**self.answers, path: said})


def opening(terms: Terms, sample: Iterable[tuple[ImageFile, Draw]]) -> list[Change]:
    drawn = [Change("drawn", file, text=json.dumps(draw._asdict())) for file, draw in sample]
    return [Change("opened", text=json.dumps(terms._asdict())), *drawn]


def closing(audit: Audit, **outcome: Any) -> list[Change]:
    return [Change("closed", text=json.dumps([audit.action, outcome]))]
