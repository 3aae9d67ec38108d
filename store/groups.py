"""Groups of paths that belong together."""

from collections.abc import Iterable, Sequence

from scipy.cluster.hierarchy import DisjointSet


def joined(groups: Iterable[Sequence[str]]) -> list[list[str]]:
    """The same groups in order, with those that share a member made one."""
    sets = DisjointSet()
    for group in groups:
        for path in group:
            sets.add(path)
            sets.merge(group[0], path)
    return sorted(map(sorted, sets.subsets()))
