"""The laptop default against the background model, on the images without a label."""

import time

import numpy as np
from data_sets import parser_for, prepared, print_row

from fieldmark.app.simulation import blank_copy


def accuracy(project, truth):
    guesses = [guess for guess in project.predictions() if guess.source == "predicted"]
    return 100 * float(np.mean([guess.label == truth[guess.path] for guess in guesses]))


def give_labels(project, truth, count, *, asked, seed):
    if not asked:
        paths = np.random.default_rng(seed).permutation(sorted(truth))[:count].tolist()
        project.label({path: truth[path] for path in paths})
    while (missing := count - len(project.labels())) > 0:
        project.train()
        project.label({path: truth[path] for path in project.next(min(missing, 100))})
    project.train()


def main():
    parser = parser_for(__doc__)
    parser.set_defaults(seeds=1)
    parser.add_argument("--labels", type=int, default=1000)
    parser.add_argument("--asked", action="store_true", help="the tool chooses the labels")
    parser.add_argument("--method", default="adversarial")
    arguments = parser.parse_args()
    print_row("set", "before", "after", "held out", "right before", "after", "live", "minutes")
    for folder in arguments.folders:
        for seed in range(arguments.seeds):
            with prepared(folder) as (project, truth), blank_copy(project) as copy:
                give_labels(copy, truth, arguments.labels, asked=arguments.asked, seed=seed)
                before, started = accuracy(copy, truth), time.monotonic()
                outcome = copy.finetune(arguments.method)
                minutes, counts = (time.monotonic() - started) / 60, (outcome.trial or ())[:3]
                after = accuracy(copy, truth)
                print_row(folder.name, before, after, *counts, outcome.is_live, minutes)


if __name__ == "__main__":
    main()
