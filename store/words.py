"""Numbers and lists in sentences."""

from collections.abc import Mapping, Sequence

EXAMPLES_SHOWN = 5


def counted(count: int, one: str, several: str = "") -> str:
    """'1 image' or '1,200 images'. `several` is for words that do not just take an s."""
    return f"{count:,} {one if count == 1 else several or f'{one}s'}"


def tallied(kinds: Mapping[str, Sequence[str]]) -> list[str]:
    """A line for each kind that has any members: how many, and the first few."""
    return [
        f"{kind}: {len(members):,} ({', '.join(members[:EXAMPLES_SHOWN])}"
        f"{', ...' if len(members) > EXAMPLES_SHOWN else ''})"
        for kind, members in kinds.items()
        if members
    ]
