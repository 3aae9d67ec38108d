"""Numbers and lists in sentences."""

from collections.abc import Mapping, Sequence

EXAMPLES_SHOWN = 5


def counted(count: int, one: str, several: str = "") -> str:
    """'1 image' or '1,200 images'. `several` is for words that do not just take an s."""
    return f"{count:,} {one if count == 1 else several or f'{one}s'}"


def tallied(kinds: Mapping[str, Sequence[str]], shown: int = EXAMPLES_SHOWN) -> list[str]:
    """A line for each kind that has any members: how many, and the first few."""
    return [
        f"{kind}: {len(members):,} ({', '.join(members[:shown])}"
        f"{', ...' if len(members) > shown else ''})"
        for kind, members in kinds.items()
        if members
    ]
