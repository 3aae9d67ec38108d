"""What each part of the model is worth: accuracy on unlabelled images, given equal labels."""

from collections import Counter

import numpy as np
from data_sets import parser_for, prepared, print_row

from fieldmark.app.simulation import SMALL_POOL, blank_copy
from fieldmark.engine.learning.settings import VARIANTS, Settings

SUPERVISED = Settings(unlabelled_share=0)


def draw(truth, count, seed):
    return {
        path: truth[path]
        for path in np.random.default_rng(seed).permutation(sorted(truth))[:count].tolist()
    }


def accuracies(project, settings, cases, top=(1,)):
    """[cases, top] in percent. A case is the labels to give, and the truth to score against."""
    rows = []
    with blank_copy(project) as copy:
        for labels, truth in cases:
            copy.label(labels)
            copy.train(settings)
            advice = copy.live.advice()
            model = advice.model
            scored = [path for path in truth if path not in labels]
            guesses = np.array([advice.known[own].name for own in model.classes])[
                model.snapshot.guesses[[model.rows[p] for p in scored]]
            ]
            hits = guesses == np.array([truth[path] for path in scored])[:, None]
            rows.append([100 * hits[:, :k].any(axis=1).mean() for k in top])
            copy.editor().undo()
    return np.array(rows)


def variants(project, truth, count, seeds):
    cases = [(draw(truth, count, seed), truth) for seed in seeds]
    return {name: accuracies(project, s, cases).mean() for name, s in VARIANTS.items()}


def shares(project, truth, count, seeds):
    cases = [(draw(truth, count, seed), truth) for seed in seeds]
    settings = [Settings(unlabelled_share=share) for share in (0, 0.25, 0.5, 1)]
    return {f"{s.unlabelled_share:.0%}": accuracies(project, s, cases).mean() for s in settings}


def paws(project, truth, count, seeds):
    ratios = (1, 2, 5, 10, 25)
    cases = [(draw(truth, len(truth) // (1 + ratio), 0), truth) for ratio in ratios]
    rows = accuracies(project, Settings(), cases, top=(1, 5))
    return {f"1:{ratio}": f"{a:.1f} / {b:.1f}" for ratio, (a, b) in zip(ratios, rows, strict=True)}


def safety(project, truth, count, seeds):
    sizes = Counter(truth.values())
    names = [name for name, _ in sizes.most_common()]
    merged = names[: np.searchsorted(np.cumsum([sizes[n] for n in names]), 0.9 * len(truth)) + 1]
    skewed = {path: "common" if name in merged else name for path, name in truth.items()}
    # Naming from the rarest class up leaves at least half of any pool unnamed.
    rare = names[np.searchsorted(np.cumsum([sizes[n] for n in names]), len(truth) / 2) + 1 :]
    named = {path: name for path, name in truth.items() if name in rare}

    def with_mistakes(labels, seed):
        random = np.random.default_rng(seed)
        wrong = list(labels)[: len(labels) // 20]
        return labels | {p: str(random.choice([n for n in names if n != labels[p]])) for p in wrong}

    pools = {
        "90% one class": [(draw(skewed, count, seed), skewed) for seed in seeds],
        "half unnamed": [(draw(named, count // 2, seed), named) for seed in seeds],
        "5% wrong": [(with_mistakes(draw(truth, count, seed), seed), truth) for seed in seeds],
    }
    cases = [case for group in pools.values() for case in group]
    plain, full = (
        accuracies(project, s, cases).reshape(3, -1).mean(1) for s in (SUPERVISED, Settings())
    )
    return {name: f"{a:.1f} → {b:.1f}" for name, a, b in zip(pools, plain, full, strict=True)}


def tuning(project, truth, count, seeds):
    """Would cross-validation on the asked-for labels pick a better lambda or blend?"""
    with blank_copy(project) as copy:
        for _ in range(4):
            copy.label({path: truth[path] for path in copy.next(count // 4)})
            copy.train()
        asked = list(copy.labels().items())
    folds = [
        (dict(asked[:at] + asked[at + count // 4 :]), dict(asked))
        for at in range(0, count, count // 4)
    ]
    rivals = {
        "lambda": [Settings(adversarial_weight=weight) for weight in (0, 0.3)],
        "blend": [Settings(head_share=share) for share in (0.1, 0.9)],
    }
    scores = {
        settings: accuracies(project, settings, [*folds, (dict(asked), truth)])[:, 0]
        for settings in (Settings(), *rivals["lambda"], *rivals["blend"])
    }
    picks = {
        f"{name} picked": max([Settings(), *options], key=lambda s: scores[s][:-1].mean())
        for name, options in rivals.items()
    }
    return {name: scores[s][-1] for name, s in ({"fixed": Settings()} | picks).items()}


def main():
    tables = {table.__name__: table for table in (variants, shares, paws, safety, tuning)}
    parser = parser_for(__doc__)
    parser.add_argument("--tables", nargs="+", choices=tables, default=list(tables))
    options = parser.parse_args()
    for table in options.tables:
        for folder in options.folders:
            with prepared(folder) as (project, truth):
                count = 100 if len(truth) < SMALL_POOL else 400
                row = tables[table](project, truth, count, range(options.seeds))
            if folder == options.folders[0]:
                print_row(table, *row)
            print_row(folder.name, *row.values())


if __name__ == "__main__":
    main()
