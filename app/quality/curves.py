"""The points of the learning curve and of the reliability diagram."""

from typing import NamedTuple

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.calibrating import calibrating_draws
from fieldmark.app.quality.accuracy import general_check, interval
from fieldmark.engine.statistics.intervals import clopper_pearson
from fieldmark.store.directory import Store

BIN_EDGES = (0.3, 0.5, 0.7, 0.85, 0.95)


class Point(NamedTuple):
    x: float
    right: float
    low: float
    high: float
    checked: int


def learning_curve(store: Store) -> list[Point]:
    """Accuracy by labels given: the latest sample, as each earlier model had guessed it."""
    if (found := general_check(store)) is None:
        return []
    check, answered = found
    scored = {
        labels: [
            None if d.is_right is None else bool(d.answer and d.answer == d.earlier_guesses[place])
            for d in answered
        ]
        for place, labels in enumerate(check.terms.earlier_models)
    } | {check.labels_then: [draw.is_right for draw in answered]}
    return [
        Point(labels, *interval(verdicts, check.population), len(verdicts))
        for labels, verdicts in sorted(scored.items())
    ]


def reliability(advice: Advice) -> list[Point]:
    """How often the checked guesses were right, by their calibrated confidence."""
    answered = [draw for draw, _ in calibrating_draws(advice.store, advice.model.info.recipe)]
    confidences = advice.calibration(np.array([draw.confidence for draw in answered]))
    is_right = np.array([bool(draw.is_right) for draw in answered])
    bins, points = np.digitize(confidences, BIN_EDGES), []
    for members in (bins == number for number in np.unique(bins)):
        right, count = int(is_right[members].sum()), int(members.sum())
        x = float(confidences[members].mean())
        points.append(Point(x, right / count, *clopper_pearson(right, count), count))
    return points
