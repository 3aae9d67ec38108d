"""Asking for a fine-tuning: checking what is asked, and letting the screens know of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.tuning import progress, versions
from fieldmark.app.tuning.progress import PREPARING, SWITCHING, Meter, Progress
from fieldmark.engine.tuning.plans import PLANS, Plan
from fieldmark.store.errors import InputError

if TYPE_CHECKING:
    from fieldmark.app.project import Project
    from fieldmark.app.tuning.outcome import Outcome


def choose_plan(method: str, preset: str, steps: int | None, lambdas: Sequence[float]) -> Plan:
    if (plan := PLANS.get((method, preset))) is None:
        choices = ", ".join(" with ".join(pair) for pair in PLANS)
        raise InputError(f"There is no method {method!r} with preset {preset!r}, only {choices}.")
    if steps is not None and steps < 1:
        raise InputError(f"Fine-tuning needs at least one step, not {steps}.")
    if lambdas and method != "adversarial":
        raise InputError("Only the adversarial method has a lambda.")
    if not all(0 <= weight < math.inf for weight in lambdas):
        raise InputError("A lambda is a number from 0 up, such as 0.05.")
    plan = replace(plan, lambdas=tuple(dict.fromkeys(lambdas)) or plan.lambdas)
    return plan.lasting(steps) if steps else plan


def finetune(
    project: "Project",
    plan: Plan,
    backbone: str | None,
    weights: Path | None,
    *,
    restart: bool,
    listener: Callable[[Progress], None] | None,
) -> "Outcome":
    store = project.store
    # Always from pretrained weights, so that one run's quirks are not handed to the next.
    start = Recipe.of(store.labels).lineage[-1]
    if backbone or weights or plan.backbone:
        start = Recipe.chosen(backbone or plan.backbone or start.backbone, weights)
    with progress.alone(store):
        meter = Meter(store, listener)
        meter.tell(PREPARING)
        if restart:
            versions.unfinished(store, start, plan).unlink(missing_ok=True)
        # It takes seconds to load, and the screen is to know before then that the job has begun.
        from fieldmark.app.tuning.procedure import carry_out

        outcome = carry_out(project, plan, start, meter)
        progress.conclude(store, outcome.remarks())
    if outcome.is_live:
        project.catch_up(
            listener and (lambda done, of: listener(Progress(SWITCHING, done / of, None)))
        )
    return outcome
