"""Answering a whole burst at a time, and how well its odd frames are marked beforehand."""

import numpy as np
from data_sets import parser_for, prepared, print_row

from fieldmark.app.simulation import SMALL_BUDGETS, blank_copy, score
from fieldmark.engine.learning.settings import Settings

BURSTS = (5, 10, 20, 30, 40)
MARKED_AT = (0, 12, 50, 100)


def burst_of(project, item):
    return [file.item for file in project.store.cache.burst_of(item)] or [item]


def accuracies(project, truth, settings):
    """Every frame of the burst that is asked about gets its true label."""
    with blank_copy(project) as copy:
        copy.train(settings)
        for answered in range(1, BURSTS[-1] + 1):
            copy.label({item: truth[item] for item in burst_of(copy, *copy.next(1))})
            copy.train(settings)
            if answered in BURSTS:
                yield 100 * score(copy, truth).accuracy


def marks(project, truth, settings):
    """Precision and recall, with each frame of each unanswered burst on show in turn."""
    with blank_copy(project) as copy:
        for budget in (0, *SMALL_BUDGETS[: SMALL_BUDGETS.index(MARKED_AT[-1]) + 1]):
            if asked := copy.next(budget - len(copy.labels())):
                copy.label({item: truth[item] for item in asked})
            copy.train(settings)
            if budget in MARKED_AT:
                advice, labels, marked, odd = copy.live.advice(), copy.labels(), set(), set()
                for item in truth:
                    if labels.keys().isdisjoint(burst := burst_of(copy, item)):
                        marked |= {(item, other) for other in advice.differing(item, burst)}
                        odd |= {(item, other) for other in burst if truth[other] != truth[item]}
                yield [100 * len(marked & odd) / max(len(own), 1) for own in (marked, odd)]


def main():
    options = parser_for(__doc__).parse_args()
    seeds = [Settings(seed=seed) for seed in range(options.seeds)]
    for folder in options.folders:
        with prepared(folder) as (project, truth):
            marked = np.mean([list(marks(project, truth, own)) for own in seeds], axis=0)
            print_row("labels", *MARKED_AT)
            print_row("precision", *marked[:, 0])
            print_row("recall", *marked[:, 1])
            right = np.mean([list(accuracies(project, truth, own)) for own in seeds], axis=0)
            print_row("bursts", *BURSTS)
            print_row(folder.name, *right)


if __name__ == "__main__":
    main()
