"""Errors come a burst at a time, and each check labels its whole burst. The promises still hold."""

import numpy as np

from fieldmark.engine.statistics.acceptance import Trial
from fieldmark.engine.statistics.intervals import share_of_set

BURSTS, FRAMES = 200, 5
SIZE = BURSTS * FRAMES


def test_a_set_just_over_the_bound_rarely_passes():
    trial, random, runs = Trial(SIZE, 0.1, 0.05, 0.2), np.random.default_rng(0), 400
    checks, wrong_bursts, passes, false_passes = np.arange(1, 301), 21, 0, 0
    for _ in range(runs):
        drawn = random.permutation(SIZE)[: len(checks)] // FRAMES
        is_new = np.isin(np.arange(len(drawn)), np.unique(drawn, return_index=True)[1])
        left = SIZE - FRAMES * is_new.cumsum()
        wrong_left = FRAMES * (wrong_bursts - (is_new & (drawn < wrong_bursts)).cumsum())
        for stop in np.flatnonzero(trial.passes(checks, (drawn < wrong_bursts).cumsum(), left))[:1]:
            passes += 1
            false_passes += wrong_left[stop] > trial.max_error * left[stop]
    assert passes and false_passes / runs <= trial.risk


def test_the_interval_covers_if_only_the_drawn_frames_count_and_not_if_their_bursts_do():
    random, truth, covered = np.random.default_rng(0), 0.8, np.zeros(2)
    for _ in range(400):
        drawn = random.permutation(SIZE)[:40] // FRAMES
        for way, bursts in enumerate((drawn, np.unique(drawn).repeat(FRAMES))):
            low, high = share_of_set(int((bursts < truth * BURSTS).sum()), 0, len(bursts), SIZE)
            covered[way] += (low <= truth <= high) / 400
    assert covered[0] >= 0.95 > 0.8 > covered[1]
