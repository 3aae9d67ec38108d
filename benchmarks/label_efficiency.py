"""How many labels Fieldmark needs for the accuracy that the best peer strategy reaches."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import peer
from data_sets import parser_for, prepared, print_row
from scipy.stats import gmean

from fieldmark.app.simulation import BUDGETS, simulate, usual_budgets
from fieldmark.engine.learning.settings import Settings


def peer_curves(folder, images, truth, budgets, seeds, work):
    """[seeds, budgets, (accuracy, classes found)] for each strategy. Kept, since they are slow."""
    paths = sorted(truth, key=Path)
    tokens = work / f"{folder.name}-tokens.npy"
    if not tokens.exists():
        np.save(tokens, peer.class_tokens(images, paths))
    classes = np.unique([truth[path] for path in paths], return_inverse=True)[1]

    def curve(strategy, seed):
        kept = work / f"{folder.name}-{strategy}-{seed}.json"
        if not kept.exists():
            kept.write_text(json.dumps(peer.run(strategy, np.load(tokens), classes, budgets, seed)))
        return json.loads(kept.read_text())

    return {name: np.array([curve(name, seed) for seed in seeds]) for name in peer.STRATEGIES}


def labels_needed(budgets, accuracies, goal):
    """Where the curve, joined by straight lines from the origin, first reaches the goal."""
    points = zip([0, *budgets], [0, *accuracies], strict=True)
    for (start, low), (end, high) in pairwise(points):
        if high >= goal:
            return start + (end - start) * (goal - low) / (high - low)
    return np.inf


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--work", type=Path, required=True, help="keeps the peer's results")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    seeds, ratios = range(options.seeds), []
    for folder in options.folders:
        with prepared(folder) as (project, truth):
            budgets = usual_budgets(len(truth))
            ours = [
                [c[1:] for c in simulate(project, truth, budgets, Settings(seed=s))] for s in seeds
            ]
        peers = peer_curves(folder, project.store.folder.root, truth, budgets, seeds, options.work)
        means = {
            name: np.mean(runs, axis=0) for name, runs in (peers | {"Fieldmark": ours}).items()
        }
        compared = (200, 400, 800) if budgets == list(BUDGETS) else (50, 100, 200)
        print_row(folder.name, *budgets, f"classes at {compared[1]}")
        for name, mean in means.items():
            print_row(name, *(100 * mean[:, 0]), mean[budgets.index(compared[1]), 1])
        for budget in compared:
            goal = max(means[name][budgets.index(budget), 0] for name in peers)
            needed = labels_needed(budgets, means["Fieldmark"][:, 0], goal)
            ratios.append(budget / needed)
            print(f"{goal:.1%}: the peer needs {budget}, we {needed:.0f}; ratio {ratios[-1]:.2f}")
    print(f"Geometric mean {gmean(ratios):.2f}, lowest {min(ratios):.2f}")


if __name__ == "__main__":
    main()
