"""The promises made in numbers, against scipy, brute force and simulation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import Ridge

from fieldmark.engine.arrays import ALONE
from fieldmark.engine.learning.kernel import KernelRegression
from fieldmark.engine.statistics.acceptance import RISK, Trial, propose, risk_of_attempt
from fieldmark.engine.statistics.calibration import Calibration, calibrate
from fieldmark.engine.statistics.confusion import expected_confusion, look_alike_groups
from fieldmark.engine.statistics.intervals import clopper_pearson, share_of_set
from fieldmark.engine.statistics.suspects import suspects


@given(st.integers(1, 3000), st.integers(1, 40), st.floats(0, 1))
def test_the_interval_covers_and_is_within_clopper_pearsons(size, drawn, share):
    drawn, members = min(drawn, size), round(share * size)
    covered = 0
    for right in range(drawn + 1):
        low, high = share_of_set(right, 0, drawn, size)
        exact = stats.binomtest(right, drawn).proportion_ci()
        assert clopper_pearson(right, drawn) == pytest.approx(exact)
        assert high - low <= exact.high - exact.low
        covered += (low <= members / size <= high) * stats.hypergeom.pmf(
            right, size, members, drawn
        )
    assert covered >= 0.95 - 1e-9


def test_a_set_just_over_the_bound_rarely_passes_however_long_one_waits():
    random, size, runs = np.random.default_rng(0), 400, 1500
    trial = Trial(size, 0.1, 0.06, 0.2)
    fewest_checks = [
        next((n for n in range(errors, size) if trial.passes(n, errors, size - n)), size)
        for errors in range(42)
    ]
    false_passes = 0
    for _ in range(runs):
        errors = np.cumsum(random.permutation(size) < 41)[:-1]
        checks = np.arange(1, size)
        for stop in np.flatnonzero(checks >= np.array(fewest_checks)[errors])[:1]:
            false_passes += (41 - errors[stop]) / (size - checks[stop]) > 0.1
    assert 0.05 < false_passes / runs <= trial.risk


def test_the_bound_on_a_hidden_class_holds_whenever_the_test_stops():
    trial, random, broken = Trial(2000, 0.05, 0.02, 0.2), np.random.default_rng(0), 0
    stops = np.arange(50, 400, 50)
    bounds = {(n, seen): trial.most_hidden(n, seen) for n in stops.tolist() for seen in range(31)}
    for _ in range(1000):
        seen = np.cumsum(random.permutation(2000) < 30)[stops - 1]
        broken += any(30 - k > bounds[n, k] for n, k in zip(stops, seen, strict=True))
    assert 0 < broken / 1000 <= trial.risk


def test_retries_share_one_risk():
    assert 0.99 * RISK < sum(map(risk_of_attempt, range(1000))) <= RISK


def test_a_proposal_leaves_out_the_doubtful_and_foretells_its_checks():
    confidences = np.concatenate([np.full(3000, 0.99), np.full(1000, 0.5)])
    steady = np.zeros(4000, dtype=bool)
    assert propose(confidences, np.arange(4000) % 15 == 0, 0.05, 0.04) is None
    trial = propose(confidences, steady, 0.05, 0.04)
    assert 3000 <= trial.size + 40 < 3200
    checks = trial.expected_checks
    assert trial.passes(checks, int(trial.expected_error * checks), trial.size - checks)
    assert not trial.passes(checks // 4, 0, trial.size)
    assert propose(confidences[3000:], steady[3000:], 0.05, 0.04) is None
    assert propose(confidences[:30], steady[:30], 0.05, 0.04) is None


@given(st.floats(0.4, 1.4), st.floats(-1.5, 1.5))
def test_calibration_finds_the_true_chances(slope, shift):
    random = np.random.default_rng(0)
    confidences = random.beta(3, 1, 3000)
    chances = expit(slope * logit(confidences) + shift)
    fitted = calibrate(confidences, random.random(3000) < chances)
    assert np.abs(fitted(confidences) - chances).mean() < 0.025
    ranked = fitted.ranked(-np.sort(-random.dirichlet([1] * 5, 50)))
    assert (np.diff(ranked) <= 0).all()
    assert (ranked.sum(axis=1) <= 1 + 1e-6).all()
    assert calibrate(confidences[:0], confidences[:0] > 0) == Calibration()


def test_checks_correct_the_totals_of_a_model_that_is_sure_and_wrong():
    guesses, chances = np.tile([0, 1], (1000, 1)), np.tile([0.7, 0.3], (1000, 1))
    assert expected_confusion(guesses, chances, 2).sum(axis=0) == pytest.approx([700, 300])
    totals = expected_confusion(guesses, chances, 2, np.array([[180.0, 20], [0, 0]])).sum(axis=0)
    assert totals == pytest.approx([900, 100], abs=25)


def test_two_hundred_classes_fall_into_small_blocks():
    confusion = np.kron(np.eye(40), np.full((5, 5), 3.0)) + 0.1
    confusion[4, 5] = 2
    assert (
        sorted(map(sorted, look_alike_groups(confusion))) == np.arange(200).reshape(40, 5).tolist()
    )


@pytest.mark.parametrize("burst", [1, 3])
def test_left_out_scores_match_refitting(burst):
    random = np.random.default_rng(0)
    points = random.normal(size=(60, 8)).astype(np.float32)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    labels = np.arange(60) % 3
    refitted = KernelRegression(points[burst:], labels[burst:]).scores(points[:1])[0]
    bursts = np.where(np.arange(60) < burst, 7, ALONE)
    assert KernelRegression(points, labels).left_out_scores(bursts)[0] == pytest.approx(
        refitted, abs=0.05
    )


@pytest.mark.parametrize("burst", [1, 4])
def test_suspects_are_ranked_as_by_refitting_without_each_burst(burst):
    random = np.random.default_rng(0)
    labels = np.arange(60) % 3
    points = np.eye(4)[labels] + random.normal(0, 0.2, (60, 4))
    labels[[0, 1]] = labels[[1, 0]]
    rows, rivals, leads = suspects(points, labels, np.where(np.arange(60) < burst, 7, ALONE))
    assert dict(zip(rows[:2], rivals[:2], strict=True)) == {0: 0, 1: 1}
    inputs = np.c_[points, np.ones(60)]
    scores = (
        Ridge(0.5, fit_intercept=False)
        .fit(inputs[burst:], np.eye(3)[labels[burst:]])
        .predict(inputs)[0]
    )
    assert leads[rows == 0] == pytest.approx(scores[0] - scores[1], abs=1e-3)
