"""How far the model's confidence can be believed, by the answers to checks."""

import numpy as np

from fieldmark.engine.statistics.calibration import Calibration, calibrate, worth_now
from fieldmark.store.directory import Store
from fieldmark.store.labels.checks import Draw

ENOUGH_TO_CALIBRATE = 150


def calibrating_draws(store: Store, backbone: str) -> list[tuple[Draw, float]]:
    """The newest, back until enough were drawn from the whole pool, and what each counts."""
    found: list[tuple[Draw, float]] = []
    general, now = 0, store.state.counts().trusted.total()
    for check in store.checks.newest_first():
        # One class's errors would be taken for every class's.
        if check.terms.backbone == backbone and check.terms.label is None:
            answered = store.checks.counted(check)
            worth = worth_now(check.labels_then + len(answered), now)
            found += [(draw, worth) for draw in answered]
            general += len(answered) * check.is_of_whole_pool
        if general >= ENOUGH_TO_CALIBRATE:
            break
    return found


def calibration(store: Store, backbone: str) -> Calibration:
    if not (used := calibrating_draws(store, backbone)):
        return Calibration()
    rows = np.array([(draw.confidence, bool(draw.is_right), worth) for draw, worth in used])
    return calibrate(rows[:, 0], rows[:, 1] > 0, rows[:, 2])
