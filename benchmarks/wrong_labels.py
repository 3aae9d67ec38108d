"""How well Review ranks labels that were swapped to a look-alike class, beside cleanlab."""

import numpy as np
from cleanlab.rank import get_label_quality_scores
from data_sets import parser_for, prepared, print_row
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import KFold, cross_val_predict

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.vectors import vectors
from fieldmark.app.quality.reviewing import suspect_labels
from fieldmark.app.simulation import blank_copy
from fieldmark.engine.arrays import unit_length

METHODS = ("self_confidence", "normalized_margin", "confidence_weighted_entropy")


def swapped(features, labels, random):
    """5% of the labels go to the class whose mean is nearest to their own class's."""
    points = features - features.mean(axis=0)
    means = unit_length(
        np.array([points[labels == c].mean(axis=0) for c in range(labels.max() + 1)])
    )
    look_alike = (means @ means.T - 2 * np.eye(len(means))).argmax(axis=1)
    return np.where(random.permutation(len(labels)) < len(labels) // 20, look_alike[labels], labels)


def by_cleanlab(features, labels, is_wrong):
    """Its best scoring method and regularisation, on five-fold logistic regression."""
    labels, scores = np.unique(labels, return_inverse=True)[1], []
    for strength in (10, 100):
        model, folds = (
            LogisticRegression(C=strength, max_iter=200),
            KFold(5, shuffle=True, random_state=0),
        )
        chances = cross_val_predict(model, features, labels, cv=folds, method="predict_proba")
        scores += [-get_label_quality_scores(labels, chances, method=method) for method in METHODS]
    return max(average_precision_score(is_wrong, score) for score in scores)


def compare(project, truth, count, seed):
    files, random = project.store.cache.embedded(Recipe().key), np.random.default_rng(seed)
    tokens = vectors(project.store.cache, Recipe(), files.embedding_ids).astype(np.float32)
    true = np.unique([truth[path] for path in files.items], return_inverse=True)[1]
    rows = random.permutation(len(true))[:count]
    true = np.unique(true[rows], return_inverse=True)[1]
    given, paths = swapped(tokens[rows], true, random), [files.items[row] for row in rows]
    with blank_copy(project) as copy:
        copy.label({path: str(label) for path, label in zip(paths, given, strict=True)})
        advice = copy.live.current()
        lead = {
            suspect.path: suspect.lead for suspect in suspect_labels(advice, least_lead=-np.inf)
        }
        points = advice.model.snapshot.points[advice.rows_of(paths)].astype(np.float32)
    ours = average_precision_score(given != true, [lead.get(path, -9) for path in paths])
    return ours, *(
        by_cleanlab(f, given, given != true) for f in (unit_length(tokens[rows]), points)
    )


if __name__ == "__main__":
    options = parser_for(__doc__).parse_args()
    print_row("set", "labels", "Fieldmark", "cleanlab, class token", "cleanlab, Fieldmark's space")
    for folder in options.folders:
        with prepared(folder) as (project, truth):
            for count in (1000, len(truth)):
                runs = [compare(project, truth, count, seed) for seed in range(options.seeds)]
                print_row(folder.name, count, *(f"{score:.3f}" for score in np.mean(runs, axis=0)))
