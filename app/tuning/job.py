"""Asking for a fine-tuning: checking what is asked, and letting the screens know of it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from fieldmark.app import tuning
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.live import Live
from fieldmark.app.tuning import versions
from fieldmark.app.tuning.progress import PREPARING, SWITCHING, Meter, Progress
from fieldmark.engine.tuning.plans import PLANS, Plan
from fieldmark.store.errors import InputError


def choose_plan(
    method: str = "adversarial",
    preset: str = "laptop",
    steps: int | None = None,
    lambdas: Sequence[float] = (),
) -> Plan:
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
    live: Live,
    plan: Plan,
    backbone: str | None = None,
    weights: Path | None = None,
    restart: bool = False,
    listener: Callable[[Progress], None] | None = None,
) -> "tuning.outcome.Outcome":
    """Only as the job "fine-tuning"."""
    store = live.store
    # Always from pretrained weights, so that one run's quirks are not handed to the next.
    start = Recipe.of(store).lineage[-1]
    if backbone or weights or plan.backbone:
        start = Recipe.chosen(backbone or plan.backbone or start.backbone, weights)
    meter = Meter(store, listener)
    meter.tell(PREPARING)
    if restart:
        versions.unfinished(store, start, plan).unlink(missing_ok=True)
    outcome = tuning.procedure.carry_out(live, plan, start, meter)
    versions.clear_weights(store, but=outcome.checkpoint)
    store.jobs.report("fine-tuning", remarks=outcome.remarks())
    if outcome.is_live:
        live.catch_up(
            listener and (lambda done, of: listener(Progress(SWITCHING, done / of, None)))
        )
    return outcome
