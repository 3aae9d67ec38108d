"""Training with checkpoints. Under torchrun, the first process alone knows the project."""

import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from safetensors import SafetensorError

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.tuning.progress import EMBEDDING, LEARNING, LOOKING, Meter, TuningCancelledError
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.errors import BackboneError
from fieldmark.engine.tuning.checkpoints import Checkpoint
from fieldmark.engine.tuning.evaluation import starting_rows
from fieldmark.engine.tuning.pictures import SMALL_CROPS
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.run import Run
from fieldmark.engine.tuning.team import Team, joined
from fieldmark.engine.tuning.training_set import Lesson
from fieldmark.store.drafts import draft_of
from fieldmark.store.errors import FieldmarkError

SAVE_EVERY_SECONDS = 30
# A run goes on if its classes still cover this much of the labels.
STILL_COVERED = 0.8
# Against a plain pass over as many pixels.
LEARNING_COST, EMBEDDING_COST = 2.5, 0.6


class Assignment(NamedTuple):
    """All that a process needs to take part."""

    recipe: Recipe
    plan: Plan
    lesson: Lesson
    checkpoint: Checkpoint

    def begin(self, team: Team) -> Run:
        with self.recipe.loading() as weights:
            backbone = Backbone(self.recipe.backbone, weights, any_side=True)
        return Run(backbone, self.plan, self.lesson, self.checkpoint, team)


def resumable(path: Path, labels: Collection[str]) -> Checkpoint | None:
    try:
        checkpoint = Checkpoint.load(path)
    except (FileNotFoundError, SafetensorError):
        return None
    classes = {*checkpoint.classes}
    is_covered = sum(label in classes for label in labels) >= STILL_COVERED * len(labels)
    return checkpoint if is_covered else None


def lead(run: Run, path: Path, meter: Meter) -> None:
    for share in run.prepare():
        meter.tell(LOOKING, share)

    def save() -> float:
        with draft_of(path) as draft:
            run.checkpoint().save(draft)
        return time.monotonic()

    saved = save()
    try:
        for _ in run.train():
            if time.monotonic() - saved > SAVE_EVERY_SECONDS:
                saved = save()
            meter.tell(LEARNING, run.steps_done / run.steps)
    except (TuningCancelledError, KeyboardInterrupt):
        save()
        raise
    except BackboneError:
        path.unlink()
        raise
    save()


def follow() -> None:
    """What every process but the first does."""
    with joined() as team:
        try:
            job = team.from_first()
        except RuntimeError:
            raise FieldmarkError("The first process has stopped. Its message says why.") from None
        run = job.begin(team)
        for _ in (*run.prepare(), *run.train()):
            pass


def work_of(run: Run, lesson: Lesson, passes_after: int) -> dict[str, float]:
    """What each stage costs, for the time left."""
    side, crop_side, small_side, _ = run.framing
    learning = 0
    for plan in run.phases:
        views = 2 * crop_side**2 + SMALL_CROPS * small_side**2
        each = views if plan.method == "paws" else crop_side**2
        learning += plan.steps * (plan.labelled * crop_side**2 + plan.unlabelled * each)
    return {
        LOOKING: len(starting_rows(lesson)) * crop_side**2,
        LEARNING: LEARNING_COST * learning,
        EMBEDDING: EMBEDDING_COST * passes_after * run.framing.embedding_turns * side**2,
    }
