"""Are the intervals, the confidence and the acceptance test true, and what does finishing cost?

A simulated expert labels what Fieldmark asks for. The guesses are frozen at each stage, and the
audits and attempts are resampled on them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from data_sets import parser_for, prepared, print_row
from scipy.stats import binomtest

from fieldmark.app.model.history import lately_changed
from fieldmark.app.quality.accepting import proposal
from fieldmark.app.simulation import SMALL_POOL, blank_copy, usual_budgets
from fieldmark.engine.statistics.acceptance import Trial, propose, risk_of_attempt
from fieldmark.engine.statistics.calibration import calibrate, worth_now
from fieldmark.engine.statistics.confusion import expected_confusion
from fieldmark.engine.statistics.intervals import share_of_set

AUDIT = 200
LATER_BUDGETS = (700, 1000, 1200, 1400, 1600, 2000, 2400, 2800, 3200, 3600)
MOST_ATTEMPTS = 20


@dataclass(eq=False)
class Stage:
    """The unlabelled images, surest first."""

    labels: int
    images: np.ndarray
    guesses: np.ndarray
    chances: np.ndarray
    truth: np.ndarray
    has_changed: np.ndarray

    @property
    def confidences(self):
        return self.chances[:, 0]

    @property
    def is_right(self):
        return self.guesses[:, 0] == self.truth


def budgets(truth):
    later = (250, 300, 400, 600) if len(truth) < SMALL_POOL else LATER_BUDGETS
    return sorted({*usual_budgets(len(truth)), *later})


def stages(project, truth):
    names, found = sorted(set(truth.values())), []
    with blank_copy(project) as copy:
        for budget in budgets(truth):
            copy.label({path: truth[path] for path in copy.next(budget - len(copy.labels()))})
            advice = copy.live.current()
            model, rows = advice.model, np.flatnonzero(~advice.settled)
            rows = rows[np.argsort(-advice.best[1][rows], kind="stable")]
            numbers = np.array([names.index(advice.known[own].name) for own in model.classes])
            guesses, chances = (
                numbers[model.snapshot.guesses[rows]],
                model.snapshot.probabilities[rows],
            )
            true = np.array([names.index(truth[model.items[row]]) for row in rows])
            changed = lately_changed(advice)[rows]
            found.append(Stage(budget, model.file_ids[rows], guesses, chances, true, changed))
            if found[-1].is_right.mean() > 0.994:
                break
    return found


def calibration_error(confidences, is_right):
    tenths = np.minimum(10 * confidences, 9).astype(int)
    return np.abs(np.bincount(tenths, confidences - is_right)).sum() / len(tenths)


def audits(stage, runs, random):
    size, classes, is_right = len(stage.truth), stage.truth.max() + 1, stage.is_right
    classes = max(classes, stage.guesses.max() + 1)
    true_totals, rows = np.bincount(stage.truth, minlength=classes), []
    exact = [np.diff(binomtest(right, AUDIT).proportion_ci())[0] for right in range(AUDIT + 1)]
    for _ in range(runs):
        sample, rest = np.split(random.permutation(size), [AUDIT])
        right = int(is_right[sample].sum())
        low, high = share_of_set(right, 0, AUDIT, size)
        fitted = calibrate(stage.confidences[sample], is_right[sample])
        checked = np.zeros((classes, classes))
        np.add.at(checked, (stage.guesses[sample, 0], stage.truth[sample]), 1)
        counts = expected_confusion(
            stage.guesses[rest], fitted.ranked(stage.chances[rest]), classes, checked
        )
        plain = np.bincount(stage.guesses[rest, 0], minlength=classes)
        misses = [np.abs(t + checked.sum(0) - true_totals).sum() for t in (plain, counts.sum(0))]
        error = calibration_error(fitted(stage.confidences[rest]), is_right[rest])
        rows.append([low <= is_right.mean() <= high, (high - low) / exact[right], error, *misses])
    covered, widths, errors, plain, corrected = np.array(rows).T
    return {
        "accuracy": f"{is_right.mean():.1%}",
        "covered": f"{covered.mean():.1%}",
        "widest, against Clopper-Pearson": f"{widths.max():.3f}",
        "calibration error before": f"{calibration_error(stage.confidences, is_right):.3f}",
        "after: mean, 95th percentile": f"{errors.mean():.3f}, {np.percentile(errors, 95):.3f}",
        "totals off by: counted, corrected": f"{plain.mean():.0f}, {corrected.mean():.0f}",
    }


def attempt(trial, is_wrong):
    """Check in this order until the test ends. Returns the checks made, and whether it passed."""
    errors = np.cumsum(is_wrong[: trial.most_checks])
    checks = np.arange(1, len(errors) + 1)
    passes = trial.passes(checks, errors, trial.size - checks)
    end = (passes | trial.fails(checks, errors)).argmax()
    return int(checks[end]), passes[end]


@cache
def first_proposal(stage, max_error):
    return propose(stage.confidences, stage.has_changed, max_error, risk_of_attempt(0))


def finish(all_stages, images, max_error, random):
    """Returns the decisions made, and whether an accepted set breaks the bound.

    The expert labels on until the proposal is ripe, then tries; after a failure, the same
    again. The checks of failed attempts are counted, but the frozen models do not learn them.
    """
    confidences, outcomes, checked, attempts, when = [], [], set(), 0, []
    for stage in all_stages:
        rows, trial = np.arange(len(stage.images)), first_proposal(stage, max_error)
        if attempts:
            rows = rows[~np.isin(stage.images, list(checked))]
            worth = [worth_now(labels, stage.labels + len(checked)) for labels in when]
            fitted = calibrate(np.array(confidences), np.array(outcomes), np.array(worth))
            trial = propose(
                fitted(stage.confidences[rows]),
                stage.has_changed[rows],
                max_error,
                risk_of_attempt(attempts),
            )
        if trial is None or not (
            trial.is_ripe(stage.labels + len(checked), len(rows)) or stage is all_stages[-1]
        ):
            continue
        order = random.permutation(rows[: trial.size])
        checks, passed = attempt(trial, ~stage.is_right[order])
        if passed:
            wrong = (~stage.is_right[order[checks:]]).sum()
            return images - (trial.size - checks), wrong > max_error * (trial.size - checks)
        confidences += stage.confidences[order[:checks]].tolist()
        outcomes += stage.is_right[order[:checks]].tolist()
        checked |= set(stage.images[order[:checks]].tolist())
        when += [stage.labels + len(checked)] * checks
        attempts += 1
    return images, False


def just_over_the_bound(max_error, runs, random, size=5000):
    """A model that claims half the bound, and an expert who tries again and again."""
    false_passes = 0
    for _ in range(runs):
        is_wrong = np.arange(size) <= max_error * size
        for attempts in range(MOST_ATTEMPTS):
            trial = Trial(len(is_wrong), max_error, max_error / 2, risk_of_attempt(attempts))
            order = random.permutation(is_wrong)
            checks, passed = attempt(trial._replace(expected_checks=trial.checks_needed()), order)
            if passed:
                false_passes += order[checks:].mean() > max_error
                break
    return false_passes / runs


def finish_for_real(project, truth, max_error):
    """The same through `Project`, where the model learns from every check."""
    with blank_copy(project) as copy:
        for budget in budgets(truth):
            more = max(budget - len(copy.labels()), 25 * bool(copy.store.checks.latest()))
            copy.label({path: truth[path] for path in copy.next(more)})
            if (unlabelled := len(truth) - len(copy.labels())) == 0:
                break
            found = proposal(copy.live.current(), max_error, None)
            is_time = found and (
                found.trial.is_ripe(len(copy.labels()), unlabelled) or budget == budgets(truth)[-1]
            )
            if is_time and copy.accept(max_error, ask=truth.get).passed:
                break
        accepted = [p for p in copy.predictions() if p.source == "accepted"]
        tried = [check.outcome["checks"] for check in reversed(copy.store.checks.newest_first())]
    wrong = sum(p.label != truth[p.path] for p in accepted) / max(len(accepted), 1)
    return f"{len(truth) - len(accepted)} decisions (attempts of {tried} checks), {wrong:.1%} wrong"


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument(
        "--for-real", type=float, metavar="BOUND", help="only finish through Project"
    )
    options, random = parser.parse_args(), np.random.default_rng(0)
    for folder in options.folders:
        with prepared(folder) as (project, truth):
            if options.for_real:
                for _ in range(options.seeds):
                    print(
                        folder.name, finish_for_real(project, truth, options.for_real), flush=True
                    )
                continue
            frozen = stages(project, truth)
        audited = next(s for s in frozen if s.labels == (100 if len(truth) < SMALL_POOL else 400))
        row = audits(audited, options.runs, random)
        for bound in (0.05, 0.02):
            ends = np.array(
                [finish(frozen, len(truth), bound, random) for _ in range(options.runs)]
            )
            row[f"{bound:.0%}: decisions, broken"] = (
                f"{np.median(ends[:, 0]):.0f}, {ends[:, 1].mean():.1%}"
            )
        if folder == options.folders[0]:
            print_row("set", *row)
        print_row(folder.name, *row.values())
    for bound in () if options.for_real else (0.05, 0.02):
        broken = just_over_the_bound(bound, options.runs, random)
        print(f"Just over {bound:.0%}, up to {MOST_ATTEMPTS} attempts: broken in {broken:.1%}")


if __name__ == "__main__":
    main()
