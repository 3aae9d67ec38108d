"""Finding a table's header, and which of its columns hold the paths and the labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fieldmark.store.choices import ChoiceNeededError, Choices, examples, listed
from fieldmark.store.errors import InputError
from fieldmark.store.formats.data_set import plain, standard

Row = tuple[str, Sequence[str]]
"""A row's place in its file, and its cells."""


class NoHeaderError(InputError):
    """No line near the top looks like a header."""


class Role(NamedTuple):
    """A column that is looked for."""

    usual: Sequence[Sequence[str]]
    """Its plain headings, in groups from the surest down."""
    chosen: str | None = None
    """The expert's word, which overrules them. Empty for no column."""

    def places(self, cells: Sequence[str]) -> list[int]:
        if self.chosen == "":
            return []
        if exact := [at for at, cell in enumerate(cells) if cell.strip() == self.chosen]:
            return exact
        headings = list(map(plain, cells))
        for group in self.usual if self.chosen is None else [[plain(self.chosen)]]:
            if found := [at for at, heading in enumerate(headings) if heading and heading in group]:
                return found
        return []


def column_examples(top: Sequence[Row]) -> dict[str, str]:
    """Each heading in the first of these rows, with examples from the rest."""
    return {
        heading.strip(): examples(cells[at] for _, cells in top[1:] if at < len(cells))
        for at, heading in enumerate(top[0][1])
        if heading.strip()
    }


def column_names(top: Sequence[Row], roles: Mapping[str, Role]) -> list[str]:
    """What to call the columns of the header `top[0]`: by their role, if they have one."""
    origin, cells = top[0]
    columns = [f"{c} (imported)" if c in roles else c for c in map(standard, cells)]
    places = {name: role.places(cells) for name, role in roles.items()}
    for name, found in places.items():
        rivals = [cells[at].strip() for at in found]
        if len(set(rivals)) < len(rivals):
            raise InputError(f"{origin}: two columns are called {rivals[-1]!r}. Rename one.")
        if len(rivals) > 1:
            raise ChoiceNeededError(
                f"{origin}: the columns {' and '.join(map(repr, rivals))} could each be the "
                f"{name}. Choose the {name} column.",
                _choices(top, [name]),
            )
        for at in found:
            if columns[at] in roles:
                raise ChoiceNeededError(
                    f"{origin}: {rivals[0]!r} cannot be both the path and the label column.",
                    _choices(top, list(roles)),
                )
            columns[at] = name
    for name, count in Counter(filter(None, columns)).items():
        if count > 1:
            raise InputError(f"{origin}: two columns are called {name!r}. Rename one.")
    return columns


def ask_for_columns(top: Sequence[Row], roles: Mapping[str, Role]) -> ChoiceNeededError:
    origin, cells = top[0]
    missing = [name for name, role in roles.items() if role.chosen != "" and not role.places(cells)]
    wrong = [chosen for name in missing if (chosen := roles[name].chosen)]
    cause = f"there is no column {wrong[0]!r}" if wrong else "these headings are not known"
    return ChoiceNeededError(
        f"{origin}: {cause}. Choose the {' and the '.join(f'{n} column' for n in missing)} "
        f"from {listed(column_examples(top))}.",
        _choices(top, missing),
    )


def _choices(top: Sequence[Row], names: Sequence[str]) -> Choices:
    return {f"{name}_column": column_examples(top) for name in names}
