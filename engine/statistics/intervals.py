"""Exact intervals for what a random sample says of the set that it was drawn from."""

from bisect import bisect_left
from functools import lru_cache

import numpy as np
from scipy.special import betaincinv, gammaln

from fieldmark.engine.arrays import Floats

TAIL = 0.025


def log_orderings(count: Floats | float, taken: Floats | float) -> Floats:
    """In how many orders `taken` things can be drawn from `count`."""
    return gammaln(count + 1) - gammaln(count - taken + 1)


@lru_cache(maxsize=4096)
def most_in_set(seen: int, drawn: int, size: int, tail: float = TAIL) -> int:
    """The most members that the set can hold before seeing so few becomes unlikely."""

    def is_unlikely(members: int) -> bool:
        hits = np.arange(max(drawn - (size - members), 0), seen + 1, dtype=float)
        ways = log_orderings(members, hits) + log_orderings(size - members, drawn - hits)
        places = log_orderings(drawn, hits) - gammaln(hits + 1)
        # Not by SciPy's logsumexp, which fails while another thread is importing PyTorch.
        return bool(np.logaddexp.reduce(ways + places) - log_orderings(size, drawn) <= np.log(tail))

    return bisect_left(range(size - (drawn - seen) + 1), True, lo=seen, key=is_unlikely) - 1


def fewest_in_set(seen: int, drawn: int, size: int, tail: float = TAIL) -> int:
    return size - most_in_set(drawn - seen, drawn, size, tail)


def share_of_set(right: int, undecided: int, drawn: int, size: int) -> tuple[float, float]:
    """The hypergeometric 95% interval. Undecided answers count against each end."""
    low, high = fewest_in_set(right, drawn, size), most_in_set(right + undecided, drawn, size)
    return low / size, high / size


def clopper_pearson(right: int, drawn: int) -> tuple[float, float]:
    """The 95% interval where the size of the set is not known."""
    low = betaincinv(right, drawn - right + 1, TAIL) if right else 0
    high = betaincinv(right + 1, drawn - right, 1 - TAIL) if right < drawn else 1
    return float(low), float(high)
