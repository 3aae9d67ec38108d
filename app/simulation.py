"""Playing the expert on a folder whose labels are known, to see how many labels are needed."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from matplotlib.figure import Figure

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.project import Project
from fieldmark.engine.learning.settings import Settings
from fieldmark.store.bursts import burst_gap
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.images.folder_levels import folder_labels
from fieldmark.store.records import class_name

BUDGETS = (50, 100, 150, 200, 300, 400, 500, 600, 800)
SMALL_POOL = 2000
SMALL_BUDGETS = (12, 25, 50, 75, 100, 150, 200)


class Checkpoint(NamedTuple):
    labels: int
    accuracy: float
    """Over the whole pool. Labelled images count as right."""
    classes_found: int


def hidden_truth(project: Project) -> dict[str, str]:
    """Each image's class, read from the folder that it lies in."""
    readable = set(project.store.cache.readable_items())
    truth = folder_labels(
        [file for file in project.store.cache.files().values() if file.path in readable], "1"
    )
    if strays := sorted(readable - truth.keys()):
        raise InputError(f"Every image must lie in a class folder, and {strays[0]} does not.")
    if len(set(truth.values())) < 2:
        raise InputError("A simulation needs at least two class folders with images in them.")
    return {path: class_name(name) for path, name in truth.items()}


def usual_budgets(images: int) -> list[int]:
    budgets = SMALL_BUDGETS if images < SMALL_POOL else BUDGETS
    return [budget for budget in budgets if budget < images] or [images // 2]


@contextmanager
def blank_copy(project: Project) -> Iterator[Project]:
    """A passing project with the same images, boxes and embeddings, and no labels."""
    with tempfile.TemporaryDirectory() as directory:
        project.store.cache.copy_embeddings_to(Path(directory) / "cache.db")
        with Project(Store(Path(directory), project.store.folder.root)) as copy:
            # A fine-tuned backbone has seen labels.
            *tuned, untuned = Recipe.of(project.store).lineage
            untuned.save(copy.store)
            copy.set_burst_gap(burst_gap(project.store))
            if boxes := project.store.state.boxes():
                copy.editor().add_boxes(boxes)
            if tuned:
                copy.index()
                copy.study()
            yield copy


def simulate(
    project: Project, truth: Mapping[str, str], budgets: Sequence[int], settings: Settings
) -> Iterator[Checkpoint]:
    """Answer the tool's questions from `truth`, retraining and scoring at each budget."""
    with blank_copy(project) as copy:
        if unknown := set(copy.store.cache.readable_items()) - truth.keys():
            copy.editor().set_aside(sorted(unknown), "unusable")
        copy.train(settings)
        for budget in budgets:
            copy.label({path: truth[path] for path in copy.next(budget - len(copy.labels()))})
            copy.train(settings)
            yield score(copy, truth)


def score(project: Project, truth: Mapping[str, str]) -> Checkpoint:
    right = sum(truth.get(guess.item, "") == guess.label for guess in project.predictions())
    return Checkpoint(len(project.labels()), right / len(truth), project.status().classes)


def plot(checkpoints: Sequence[Checkpoint], images: int, out: Path) -> None:
    labels = [0, *(checkpoint.labels for checkpoint in checkpoints)]
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(labels, [0, *(100 * c.accuracy for c in checkpoints)], "o-", label="with Fieldmark")
    axes.plot(labels, [100 * count / images for count in labels], "--", label="one by one")
    axes.set(xlabel="Labels given by a simulated expert", ylim=(0, 100), xlim=(0, None))
    axes.set(ylabel=f"Right, of all {images:,} images (%)")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(out, dpi=150)
