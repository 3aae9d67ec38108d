"""Asking the expert which part of a source holds the paths or the labels."""

from collections.abc import Iterable, Mapping
from itertools import islice

from fieldmark.store.errors import InputError

EXAMPLES = 3
LISTED = 30

Choices = Mapping[str, Mapping[str, str]]
"""For `path_column` or `label_column`: each value that it may take, and examples from there."""


class ChoiceNeededError(InputError):
    """The source can be read once the parameters in `choices` are given."""

    def __init__(self, message: str, choices: Choices | None = None) -> None:
        super().__init__(message)
        self.choices = choices or {}


def examples(values: Iterable[str]) -> str:
    distinct = dict.fromkeys(value.strip()[:40] for value in values if value.strip())
    return ", ".join(islice(distinct, EXAMPLES)) + ", ..." * (len(distinct) > EXAMPLES)


def listed(names: Iterable[str]) -> str:
    shown = [repr(name[:60]) for name in islice(names, LISTED + 1)]
    return ", ".join(shown[:LISTED]) + ", ..." * (len(shown) > LISTED)
