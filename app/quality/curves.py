"""The points of the learning curve and of the reliability diagram."""

from typing import NamedTuple

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.quality import accuracy as findings
from fieldmark.engine.statistics.intervals import clopper_pearson
from fieldmark.store.labels.state import LabelState

BIN_EDGES = (0.3, 0.5, 0.7, 0.85, 0.95)


class Point(NamedTuple):
    x: float
    right: float
    low: float
    high: float
    checked: int


def learning_curve(state: LabelState) -> list[Point]:
    """Accuracy by labels given: the latest sample, as each earlier model had guessed it."""
    if (found := findings.latest(state, findings.is_of_whole_pool)) is None:
        return []
    audit, answered = found
    scored = {
        labels: [c._replace(guess=audit.names.get(c.draw.earlier_guesses[place])) for c in answered]
        for place, labels in enumerate(audit.terms.earlier_models)
    } | {sum(audit.terms.labelled.values()): answered}
    return [
        Point(labels, *findings.interval(checks, audit.population), len(checks))
        for labels, checks in sorted(scored.items())
    ]


def reliability(advice: Advice) -> list[Point]:
    """How often the checked guesses were right, by their calibrated confidence."""
    answered = [c for c, _ in findings.calibrating_checks(advice.state, advice.model.info.recipe)]
    confidences = advice.calibration(np.array([check.draw.confidence for check in answered]))
    is_right = np.array([check.is_right for check in answered])
    bins, points = np.digitize(confidences, BIN_EDGES), []
    for members in (bins == number for number in np.unique(bins)):
        right, count = int(is_right[members].sum()), int(members.sum())
        x = float(confidences[members].mean())
        points.append(Point(x, right / count, *clopper_pearson(right, count), count))
    return points
