"""A fine-tuning from start to end: train, embed anew, compare, and go live if it is better."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fieldmark.app.embedding.indexing import embed_views
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.live import NO_LABELS, Live
from fieldmark.app.quality.reviewing import keep_suspects
from fieldmark.app.tuning import training, training_set, trial, versions
from fieldmark.app.tuning.cores import core_paths
from fieldmark.app.tuning.outcome import Outcome
from fieldmark.app.tuning.progress import COMPARING, EMBEDDING, PREPARING, Meter
from fieldmark.app.tuning.shares import FEWEST_HELD_OUT, share_labels
from fieldmark.engine.backbone.weights import load_pretrained, save_weights
from fieldmark.engine.tuning.checkpoints import Checkpoint
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.team import joined
from fieldmark.store.drafts import draft_of
from fieldmark.store.errors import FieldmarkError, InputError

LEAST_EMBEDDED = 0.98


def carry_out(live: Live, plan: Plan, start: Recipe, meter: Meter) -> Outcome:
    store, unfinished = live.store, versions.unfinished(live.store, start, plan)
    with joined() as team:
        if not store.state.counts().total:
            raise InputError(NO_LABELS)
        with start.loading() as pretrained:
            load_pretrained(start.backbone, pretrained)  # A wrong name fails before any long wait.
        live.index(lambda *_: meter.tell(PREPARING))
        shares = share_labels(store, validates=plan.validates)
        classes = training_set.classes_to_teach(shares)
        if has_trial := len(shares.held_out) >= FEWEST_HELD_OUT:
            # Or the live model would be judged without the second views that its rival gets.
            for _ in embed_views(store):
                meter.tell(PREPARING)
        checkpoint = training.resumable(unfinished, shares.teaching.values())
        checkpoint = checkpoint or Checkpoint(classes)
        paths = core_paths(store)
        lesson = training_set.make_lesson(store, plan, paths, shares, checkpoint.classes)
        job = team.from_first(training.Assignment(start, plan, lesson, checkpoint))
        run = job.begin(team)
        resumed_at = run.steps_done
        meter.expect(training.work_of(run, lesson, trial.passes_for(paths) * has_trial))
        with start.loading():
            training.lead(run, unfinished, meter)
    with draft_of(weights := unfinished.with_name("new.safetensors")) as draft:
        side, turns = run.framing.side, run.framing.embedding_turns
        save_weights(run.network.finished_weights(), draft, side=side, turns=turns)
    candidate = versions.adopt(store, start.backbone, weights)
    for share in trial.embed_candidate(store, candidate, paths) if has_trial else ():
        meter.tell(EMBEDDING, share)
    meter.tell(COMPARING)
    unfinished.unlink()
    result = _try_out(live, candidate, paths) if has_trial else None
    chosen_lambda = run.at.chosen_lambda if len(plan.lambdas) > 1 else None
    file = Path(str(candidate.weights))
    return Outcome(file, run.steps, resumed_at, result, run.at.scores, chosen_lambda)


def _try_out(live: Live, candidate: Recipe, paths: Sequence[str]) -> trial.Trial:
    store = live.store
    if len(store.cache.embedding_ids(candidate.key)) < LEAST_EMBEDDED * len(paths):
        raise FieldmarkError("The fine-tuned model fails on many images, so nothing has changed.")
    result = trial.hold_trial(store, candidate, paths)
    if result.is_won:
        keep_suspects(live.current(), candidate.key)
        replace(candidate, earlier=Recipe.of(store)).save(store)
    return result
