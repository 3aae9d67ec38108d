"""The two papers' experiments with the `paper` presets, in full or at a reduced size.

FOLDER has one subfolder for each class, or `train` and `test` folders that do.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from data_sets import print_row

from fieldmark.app.tuning.training_set import PictureFiles
from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.tuning.checkpoints import Checkpoint
from fieldmark.engine.tuning.plans import PLANS
from fieldmark.engine.tuning.run import Run
from fieldmark.engine.tuning.team import joined
from fieldmark.engine.tuning.training_set import Lesson
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.images.folder_levels import folder_labels

ABLATIONS = {
    "Sup": {"pooling": "plain", "lambdas": (0,)},
    "Sup-Cov": {"lambdas": (0,)},
    "Ent-Cov": {"reverse_gradient": False},
    "Adversarial without covariance": {"pooling": "plain"},
    "Full": {},
}


class Images:
    def __init__(self, root, classes, seed):
        folder = ImageFolder(root)
        files = folder.walk()[0]
        names = folder_labels(files)
        kept = sorted({*names.values()})[:classes]
        files = [file for file in files if names.get(file.path) in kept]
        self.files = [files[row] for row in np.random.default_rng(seed).permutation(len(files))]
        self.folder, self.classes = folder, len(kept)
        self.truth = np.array([kept.index(names[file.path]) for file in self.files])

    def lesson(self, pool, labelled, validation, tests):
        """Each argument lists rows. Only `pool` is ever seen in training."""
        rows = np.union1d(pool, np.concatenate([validation, tests])).astype(int)
        pictures = PictureFiles(self.folder, [self.files[row] for row in rows])
        parts = (labelled, validation, tests)
        labels = (np.where(np.isin(rows, part), self.truth[rows], UNLABELLED) for part in parts)
        return Lesson(pictures, self.classes, *labels, unseen=~np.isin(rows, pool))


def scores(plan, lesson, arguments, team):
    backbone = Backbone(arguments.backbone or plan.backbone, None, any_side=True)
    plan = replace(plan, side=arguments.side or plan.side, seed=arguments.seed)
    plan = plan.lasting(arguments.steps) if arguments.steps else plan
    run = Run(backbone, plan, lesson, Checkpoint([]), team)
    for _ in (*run.prepare(), *run.train()):
        pass
    return {name: 100 * share for name, share in run.at.scores.items()}, run.at.chosen_lambda


def adversarial(images, arguments, team):
    """Mugnai et al.: three quarters of the training images teach, the test set is unlabelled."""
    is_test = np.array([file.path.lower().startswith("test/") for file in images.files])
    if not is_test.any():
        is_test[::2] = True
    train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
    labelled, validation = np.split(train, [3 * len(train) // 4])
    lesson = images.lesson(np.concatenate([labelled, test]), labelled, validation, test)
    plan = PLANS["adversarial", "paper"]
    plan = replace(plan, lambdas=tuple(arguments.lambdas or plan.lambdas))
    yield "variant", "labels", "unlabelled", "lambda", "top 1"
    for name, changes in ABLATIONS.items():
        found, weight = scores(replace(plan, **changes), lesson, arguments, team)
        yield name, len(labelled), len(test), f"{weight:g}", found["classifier, top 1"]


def paws(images, arguments, team):
    """Thillaivasan: a tenth is scored, half the rest is unlabelled, and labels vary in number."""
    count, plan = len(images.files), PLANS["paws", "paper"]
    tests, unlabelled, spare = np.split(np.arange(count), [count // 10, 11 * count // 20])
    if arguments.batch:
        plan = replace(plan, unlabelled=arguments.batch, labelled=2 * arguments.batch)
    yield "ratio", "labels", "unlabelled", "scored", "neighbours top 1", "top 5", "fine-tuned"
    for ratio in arguments.ratios:
        # The first of each class come first, so that few labels still cover every class.
        firsts = np.unique(images.truth[spare], return_index=True)[1]
        ordered = np.concatenate([spare[firsts], np.delete(spare, firsts)])
        labelled = ordered[: max(len(unlabelled) // ratio, len(firsts))]
        lesson = images.lesson(np.concatenate([labelled, unlabelled]), labelled, [], tests)
        found, _ = scores(plan, lesson, arguments, team)
        names = ("soft neighbours, top 1", "soft neighbours, top 5", "classifier, top 1")
        yield f"1:{ratio}", len(labelled), len(unlabelled), len(tests), *map(found.get, names)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=("adversarial", "paws"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--backbone", help="such as resnet101.a1_in1k; by default ResNet-50")
    parser.add_argument("--ratios", type=int, nargs="+", default=[1, 2, 5, 10, 25])
    parser.add_argument("--seed", type=int, default=0)
    reduced = parser.add_argument_group("to reduce the size")
    for name in ("--classes", "--side", "--steps", "--batch"):
        reduced.add_argument(name, type=int)
    reduced.add_argument("--lambdas", type=float, nargs="+")
    arguments = parser.parse_args()
    images = Images(arguments.folder, arguments.classes, arguments.seed)
    experiment = adversarial if arguments.experiment == "adversarial" else paws
    with joined() as team:
        for row in experiment(images, arguments, team):
            if not team.rank:
                print_row(*row)


if __name__ == "__main__":
    main()
