"""The results of checks in words, for the screen, the report and the data card alike."""

import math

from fieldmark.app.quality import accepting
from fieldmark.app.quality.accuracy import Accuracy
from fieldmark.store.directory import Store
from fieldmark.store.labels.checks import Check
from fieldmark.store.words import counted


def interval(low: float, high: float, decimals: int = 1) -> str:
    """Rounded outwards, so that it promises no more than was found."""
    scale = 10 ** (2 + decimals)
    ends = math.floor(low * scale + 1e-9), math.ceil(high * scale - 1e-9)
    return "{:.{d}f} to {:.{d}f}%".format(*(end / 10**decimals for end in ends), d=decimals)


def of_accuracy(found: Accuracy | None) -> list[str]:
    if found is None:
        return ["Accuracy is not yet measured."]
    lines = [
        f"{found.estimate:.1%} of the guesses were right (95% interval: "
        f"{interval(found.low, found.high)}).",
        f"This rests on {counted(found.checked, 'image')} drawn at random on {found.at[:10]} "
        f"from the {found.population:,} without a label, and answered without seeing model "
        f"{found.model}'s guess.",
    ]
    if found.undecided:
        said = "was skipped or unsure, and counts", "were skipped or unsure, and count"
        lines.append(f"{counted(found.undecided, *said)} as wrong.")
    if found.checked < found.drawn:
        drawn = f"of the {found.drawn:,} drawn"
        answered = counted(found.checked, f"{drawn} has", f"{drawn} have")
        lines.append(f"Only {answered} been answered.")
    if found.labels_since:
        more = counted(found.labels_since, "more label was", "more labels were")
        lines.append(f"It is out of date: {more} given since.")
    elif found.is_stale:
        lines.append("It is out of date: the images, labels or backbone have changed since.")
    else:
        lines.append("Since then, the model has learnt from those answers and nothing else.")
    return lines


def of_acceptances(store: Store) -> list[str]:
    """The attempts that were answered, newest first. A failed one is told until another passes."""
    lines: list[str] = []
    standing, later = store.state.accepting_actions(), math.inf
    for check in store.checks.newest_first():
        if check.is_acceptance and check.outcome and check.outcome["checks"]:
            if "accepted" not in check.outcome:
                lines += [] if lines else [_of_failure(store, check)]
            elif any(check.id < action < later for action in standing):
                lines.append(_of_pass(store, check))
        later = check.id
    accepted = store.state.counts().accepted
    lines += [
        f"{own.name} is critical, yet its labels include "
        f"{counted(accepted[own.id], 'accepted guess', 'accepted guesses')} that no person has "
        "looked at."
        for own in store.state.classes()
        if own.is_critical and accepted[own.id]
    ]
    return lines


def _of_pass(store: Store, check: Check) -> str:
    result, own = accepting.result(store, check), store.state.classes().get(check.terms.label)
    hidden = "".join(
        f" At most {counted(most, 'of them is', 'of them are')} {name}."
        for name, most in result.hidden.items()
    )
    if own and own.is_nothing:
        most = counted(result.most_wrong, "of them hides", "of them hide")
        hidden = f" So at most {most} an animal, or whatever else you look for.{hidden}"
    of = f" of {own.name}" if own else ""
    accepted = counted(result.accepted, f"guess{of} was", f"guesses{of} were")
    return (
        f"On {check.at[:10]}, {accepted} accepted: with 95% confidence, at "
        f"most {100 * result.max_error:g}% of them are wrong ({result.errors:,} of "
        f"{counted(result.checks, 'random check was', 'random checks were')}).{hidden}"
    )


def _of_failure(store: Store, check: Check) -> str:
    result = accepting.result(store, check)
    wrong = counted(result.errors, "was", "were")
    found = f", of which {wrong} wrong" if "errors" in (check.outcome or ()) else ""
    return (
        f"The last attempt to accept guesses at {100 * result.max_error:g}% ended after "
        f"{counted(result.checks, 'check')}{found}. It accepted nothing."
    )
