"""Seconds to retrain on 1,000 labels and to choose 50 more, beside a logistic regression."""

import time

import numpy as np
from data_sets import parser_for, prepared
from sklearn.linear_model import LogisticRegression

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import vectors
from fieldmark.app.simulation import blank_copy


def seconds(function):
    started = time.perf_counter()
    function()
    return time.perf_counter() - started


def measure(project, truth):
    labelled = np.random.default_rng(0).permutation(sorted(truth))[:1000].tolist()
    cache, recipe = project.store.cache, Recipe.of(project.store)

    def baseline():
        files = cache.embedded(recipe.key)
        tokens = dict(zip(files.items, vectors(cache, recipe, files.embedding_ids), strict=True))
        model = LogisticRegression().fit(
            [tokens[p] for p in labelled], [truth[p] for p in labelled]
        )
        model.predict_proba(list(tokens.values()))

    with blank_copy(project) as copy:
        copy.label({path: truth[path] for path in labelled})
        times = {
            "logistic regression": seconds(baseline),
            "first retraining": seconds(copy.train),
            "later retraining": seconds(copy.train),
            "choosing 50": seconds(lambda: copy.next(50)),
        }
        copy.close()
        size = sum(file.stat().st_size for file in copy.store.directory.rglob("*"))
    for name, taken in times.items():
        print(f"{name:20} {taken:5.2f} s  {taken / times['logistic regression']:5.2f} x")
    print(f"{size / len(truth) / 1000:.1f} kB an image, second views and the model included")


if __name__ == "__main__":
    for folder in parser_for(__doc__).parse_args().folders:
        with prepared(folder) as (project, truth):
            print(f"{folder.name}: {len(truth):,} images")
            measure(project, truth)
