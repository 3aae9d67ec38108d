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
from fieldmark.engine.statistics.intervals import log_orderings

RISK = 0.05
FIRST_ATTEMPT_SHARE = 0.8
# How firmly the test bets on the expected rate: as if this many errors at the bound were seen.
FIRMNESS = 16
# Plans allow for more errors than predicted, since a failed test wastes its checks.
CAUTION = 1.05
HEDGE = 0.25
PATIENCE = 3
RIPE = 0.6
HOPELESS = 0.98

Counts = Floats | int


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

    def is_ripe(self, labelled: int, unlabelled: int) -> bool:
        """Whether to try now. What the set leaves out must be labelled anyway, and doing that first
        makes it surer; and a model with fewer labels than checks is often sure and wrong.
        """
        left = unlabelled - self.size
        return left <= RIPE * self.expected_checks and labelled >= self.expected_checks

    def passes(self, checks: Counts, errors: Counts, to_accept: Counts) -> Mask:
        """The bound is for the guesses that remain, since checked images get their answer."""
        too_many = errors + np.floor(self.max_error * to_accept) + 1
        is_above_likeliest = too_many * checks >= errors * self.size
        return is_above_likeliest & self._rules_out(too_many, checks, errors)

    def fails(self, checks: Counts, errors: Counts) -> Mask:
        """Whether to give up. That is never unsafe, so it is only a matter of thrift."""
        too_close = 1 - betainc(errors + 0.5, checks - errors + 0.5, 0.8 * self.max_error)
        return (checks >= self.most_checks) | ((errors >= 3) & (too_close > HOPELESS))

    def most_hidden(self, checks: int, seen: int) -> int:
        """An upper bound on the unchecked members of a class that should be all but absent."""
        rare = self._replace(expected_error=self.max_error / 50)
        ruled_out = bisect_left(
            range(self.size - (checks - seen) + 1),
            True,
            lo=-(-seen * self.size // checks),
            key=lambda count: bool(rare._rules_out(count, checks, seen)),
        )
        return max(ruled_out - 1 - seen, 0)

    def checks_needed(self) -> int | None:
        """If errors come at the expected rate. None if the test would not end well."""
        checks = np.unique(np.geomspace(1, self.size, 200).round())
        enough = checks[self.passes(checks, self.expected_error * checks, self.size - checks)]
        return int(enough[0]) if len(enough) else None

    def _rules_out(self, count: Counts, checks: Counts, seen: Counts) -> Mask:
        def if_rate_is_near(rate: float, firmness: float) -> Floats:
            wrong, right = firmness / self.max_error * np.array([rate, 1 - rate])
            return betaln(wrong + seen, right + checks - seen) - betaln(wrong, right)

        # A share of the bet is on a model that is worse than it says, but still good enough.
        as_expected = np.logaddexp(
            np.log(1 - HEDGE) + if_rate_is_near(self.expected_error, FIRMNESS),
            np.log(HEDGE) + if_rate_is_near(self.max_error / 2, FIRMNESS / 2),
        )
        with_count = (
            log_orderings(count, seen)
            + log_orderings(self.size - count, checks - seen)
            - log_orderings(self.size, checks)
        )
        return as_expected - with_count >= -np.log(self.risk)


def is_comparable(labels_then: int, labels_now: int) -> bool:
    """Whether an earlier model is far enough back, and near enough, to show what still moves."""
    return 0.55 * labels_now <= labels_then <= 0.85 * labels_now


def propose(confidences: Floats, has_changed: Mask, max_error: float, risk: float) -> Trial | None:
    """How many guesses to try, surest first: the set that saves the expert most decisions.

    However sure the model is, about as many guesses are wrong as have lately changed.
    """
    if not len(confidences):
        return None
    errors = np.maximum(np.cumsum(1 - confidences, dtype=float), np.cumsum(has_changed))
    best, most_saved = None, 0.0
    for size in np.unique(np.linspace(1, len(errors), 100).round().astype(int)).tolist():
        expected = max(CAUTION * errors[size - 1] / size, max_error / 10)
        trial = Trial(size, max_error, float(expected), risk)
        checks = trial.checks_needed() if expected < max_error else None
        if checks and (saved := size - CAUTION * checks) > most_saved:
            best, most_saved = trial._replace(expected_checks=checks), saved
    return best
