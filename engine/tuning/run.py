"""One fine-tuning run: its phases in turn, from wherever a checkpoint left off."""

import os
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import torch
from torch.utils.data import DataLoader

from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.backbone.device import CPU, GPU_LOCK, Placement
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.errors import BackboneError
from fieldmark.engine.tuning import evaluation
from fieldmark.engine.tuning.checkpoints import Checkpoint
from fieldmark.engine.tuning.framing import choose_framing
from fieldmark.engine.tuning.network import AT_ONCE, Network
from fieldmark.engine.tuning.objectives import OBJECTIVES, Batches
from fieldmark.engine.tuning.optimisers import Descent
from fieldmark.engine.tuning.pictures import Framing, Pictures
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.team import Team
from fieldmark.engine.tuning.training_set import Lesson

CHECKS = 50
FEWEST_STEPS_BETWEEN_CHECKS = 25
PATIENCE = 8
MOST_LOADERS = 8
FAILURES_IN_A_ROW = 20
Step = TypeVar("Step")


class Run:
    def __init__(
        self, backbone: Backbone, plan: Plan, lesson: Lesson, checkpoint: Checkpoint, team: Team
    ) -> None:
        self._lesson = lesson if plan.uses_guesses else lesson._replace(guesses=None)
        self._pretrained, self._plan, self._team, self._saved = backbone, plan, team, checkpoint
        self.phases = plan.phases(len(lesson.labelled), len(lesson.seen))
        # In a team, one process cannot go back by itself.
        self._placement = Placement(team.device, AT_ONCE, is_fixed=team.size > 1)
        self._placement.run(self._resume)

    def _resume(self, device: torch.device, at_once: int) -> None:
        """From the last checkpoint, since nothing can be fetched from a GPU that has failed."""
        self.at, self._kept = deepcopy(self._saved.position), dict(self._saved.tensors)
        self._descent: Descent | None = None
        plan, lesson = self._plan, self._lesson
        backbone = self._pretrained if device == CPU else deepcopy(self._pretrained)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(plan.seed)
            self.network = Network(backbone, plan, lesson.classes)
        self.network.to(device).eval().restore(self._kept.get("network", {}))
        self.network.at_once = at_once
        self.at.framing = self.at.framing or [*choose_framing(self.network, plan, lesson)]
        self.framing = Framing(*self.at.framing)
        self._pictures = Pictures(lesson, self.framing)
        self._placed = (device, at_once)

    def _carrying_on(self, stage: Callable[[], Iterator[Step]]) -> Iterator[Step]:
        """The stage's steps. Where the GPU fails, it is taken up again from the last checkpoint."""
        steps = stage()

        def advance(device: torch.device, at_once: int) -> list[Step]:
            nonlocal steps
            if (device, at_once) != self._placed:
                self._resume(device, at_once)
                steps = stage()
            return list(islice(steps, 1))

        while step := self._placement.run(advance):
            yield from step

    @property
    def steps(self) -> int:
        return sum(phase.steps for phase in self.phases)

    @property
    def steps_done(self) -> int:
        before = self.phases[: self.at.phase]
        return min(sum(phase.steps for phase in before) + self.at.step, self.steps)

    def checkpoint(self) -> Checkpoint:
        with GPU_LOCK:
            tensors = self._kept | {"network": self.network.learnt()}
            if self._descent:
                tensors["descent"] = self._descent.memory()
        self._saved = replace(self._saved, position=deepcopy(self.at), tensors=tensors)
        return self._saved

    def prepare(self) -> Iterator[float]:
        """Yields the share that is done."""
        return self._carrying_on(self._prepare)

    def train(self) -> Iterator[None]:
        """Yields often, and always where a checkpoint may be taken."""
        return self._carrying_on(self._train)

    def _prepare(self) -> Iterator[float]:
        if "start" in self._kept:
            return
        done, total = 0, len(evaluation.starting_rows(self._lesson))
        for count in evaluation.start_head(self.network, self._lesson, self._pictures, anew=True):
            done += count
            yield done / total
        self._kept["start"] = self.network.learnt()
        self.checkpoint()

    def _train(self) -> Iterator[None]:
        at = self.at
        while at.phase < len(self.phases):
            plan = self.phases[at.phase]
            if not at.step and at.phase:
                yield from self._begin_after(self.phases[at.phase - 1])
            yield from self._train_phase(plan)
            if plan.method == "paws":
                self._test("soft neighbours")
            at.phase, at.step, at.best_of_phase, at.checks_since = at.phase + 1, 0, [], 0
            self._descent = None
        self.network.restore(self._kept.get("best", {}))
        self._test("classifier")

    def _begin_after(self, earlier: Plan) -> Iterator[None]:
        if earlier.method == "paws":
            for _ in evaluation.start_head(self.network, self._lesson, self._pictures, anew=False):
                yield
        else:
            self.network.restore(self._kept["start"])

    def _train_phase(self, plan: Plan) -> Iterator[None]:
        at, team, failures = self.at, self._team, 0
        objective = team.in_step(OBJECTIVES[plan.method](self.network, plan, self._lesson))
        self._descent = descent = Descent(self.network, plan)
        descent.restore(self._kept.pop("descent", {}))
        batches = DataLoader(
            Batches(plan, self._lesson, self._pictures),
            batch_size=None,
            sampler=range(at.step * team.size + team.rank, plan.steps * team.size, team.size),
            # On a CPU, training itself needs every core.
            num_workers=min(os.cpu_count() or 1, MOST_LOADERS) * (self._placement.device != CPU),
        )
        between_checks = max(plan.steps // CHECKS, FEWEST_STEPS_BETWEEN_CHECKS)
        for batch in batches:
            if at.checks_since >= PATIENCE:
                break
            self.network.train()
            loss = objective(*(part.to(self.network.device) for part in batch))
            failures = 0 if loss.isfinite() else failures + 1
            if failures >= FAILURES_IN_A_ROW:
                raise BackboneError("Fine-tuning ran out of bounds, so this run is given up.")
            descent.step(loss, at.step)
            at.step += 1
            if plan.stops_early and (at.step % between_checks == 0 or at.step == plan.steps):
                self._validate(plan)
            yield

    def _validate(self, plan: Plan) -> None:
        at, truth = self.at, self._lesson.validation
        if truth.max() == UNLABELLED:
            return
        # Batch statistics differ between processes, and all must decide alike.
        score = self._team.from_first(
            [*evaluation.by_prototypes(self.network, self._pictures, truth)]
        )
        at.checks_since = 0 if score > at.best_of_phase else at.checks_since + 1
        at.best_of_phase = max(score, at.best_of_phase)
        if score > at.best:
            at.best, at.chosen_lambda = score, plan.lambdas[0]
            self._kept["best"] = self.network.learnt()

    def _test(self, name: str) -> None:
        tests, known = self._lesson.tests, self._lesson.labels
        if tests.max() == UNLABELLED:
            return
        if name == "classifier":
            score = evaluation.by_prototypes(self.network, self._pictures, tests)
        else:
            score = evaluation.by_neighbours(self.network, self._pictures, tests, known)
        self.at.scores |= {f"{name}, top 1": score.top_1, f"{name}, top 5": score.top_5}
