"""Testing, one check at a time, that a fixed set of guesses has few enough errors.

The evidence against "the set holds this many errors" is a likelihood ratio for sampling without
replacement. By Ville's inequality, the chance that it ever reaches 1 / risk for the true count is
at most the risk, so the test may stop whenever it likes.
"""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaln

from fieldmark.engine.arrays import Floats, Mask
from fieldmark.engine.intervals import log_orderings

RISK = 0.05
FIRST_ATTEMPT_SHARE = 0.8
# How firmly the test bets on the expected rate: as if this many errors at the bound were seen.
FIRMNESS = 16
# Plans allow for more errors than predicted, since a failed test wastes its checks.
CAUTION = 1.1
PATIENCE = 4
HOPELESS = 0.98


def risk_of_attempt(earlier_attempts: int) -> float:
    """Shares that add up to RISK, however often the expert tries again."""
    if not earlier_attempts:
        return RISK * FIRST_ATTEMPT_SHARE
    return RISK * (1 - FIRST_ATTEMPT_SHARE) / (earlier_attempts * (earlier_attempts + 1))


class Trial(NamedTuple):
    """Fixed before the first check."""

    size: int
    max_error: float
    expected_error: float
    risk: float
    expected_checks: int = 0

    @property
    def most_checks(self) -> int:
        return min(PATIENCE * self.expected_checks, self.size)

    def passes(self, checks: int, errors: int, to_accept: int) -> bool:
        """The bound is for the guesses that remain, since checked images get their answer."""
        return self.most_unseen(checks, errors) <= self.max_error * to_accept

    def fails(self, checks: int, errors: int) -> bool:
        """Whether to give up. That is never unsafe, so it is only a matter of thrift."""
        too_close = 1 - betainc(errors + 0.5, checks - errors + 0.5, 0.8 * self.max_error)
        return checks >= self.most_checks or (errors >= 3 and too_close > HOPELESS)

    def most_unseen(self, checks: int, seen: int) -> int:
        """An upper bound on the errors among the unchecked guesses."""
        likeliest = -(-seen * self.size // max(checks, 1))
        counts = range(self.size - (checks - seen) + 1)
        ruled_out = bisect_left(
            counts, True, lo=likeliest, key=lambda count: bool(self._rules_out(count, checks, seen))
        )
        return max(ruled_out - 1 - seen, 0)

    def most_hidden(self, checks: int, seen: int) -> int:
        """The same for the members of a class that is expected to be all but absent."""
        return self._replace(expected_error=self.max_error / 50).most_unseen(checks, seen)

    def checks_needed(self) -> int | None:
        """If errors come at the expected rate. None if the test would not end well."""
        checks = np.unique(np.geomspace(1, self.size, 300).round())
        errors = self.expected_error * checks
        too_many = errors + np.floor(self.max_error * (self.size - checks)) + 1
        enough = checks[self._rules_out(too_many, checks, errors)]
        return int(enough[0]) if len(enough) else None

    def _rules_out(self, count: Floats | int, checks: Floats | int, seen: Floats | int) -> Mask:
        weight = FIRMNESS / self.max_error
        wrong, right = weight * self.expected_error, weight * (1 - self.expected_error)
        as_expected = betaln(wrong + seen, right + checks - seen) - betaln(wrong, right)
        with_count = (
            log_orderings(count, seen)
            + log_orderings(self.size - count, checks - seen)
            - log_orderings(self.size, checks)
        )
        return as_expected - with_count >= -np.log(self.risk)


def propose(confidences: Floats, max_error: float, risk: float) -> Trial | None:
    """How many guesses to try, surest first: the set that saves the expert most decisions."""
    if not len(confidences):
        return None
    errors = np.cumsum(1 - confidences, dtype=float)
    best, most_saved = None, 0.0
    for size in np.unique(np.linspace(1, len(errors), 200).round().astype(int)).tolist():
        expected = max(CAUTION * errors[size - 1] / size, max_error / 10)
        trial = Trial(size, max_error, float(expected), risk)
        checks = trial.checks_needed() if expected < max_error else None
        if checks and (saved := size - CAUTION * checks) > most_saved:
            best, most_saved = trial._replace(expected_checks=checks), saved
    return best
