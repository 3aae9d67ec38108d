"""What the answers to a random sample of the whole pool show."""

from dataclasses import dataclass

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.engine.statistics.intervals import share_of_set
from fieldmark.store.directory import Store
from fieldmark.store.labels.checks import Check, Draw


@dataclass(frozen=True)
class Accuracy:
    """The share of guesses that were right, of the images that had no label at the time."""

    estimate: float
    low: float
    high: float
    checked: int
    undecided: int
    """Skipped or unsure. They count as wrong, except towards `high`."""
    drawn: int
    population: int
    model: int
    at: str
    labels_since: int
    """Labels given since, apart from the checks themselves."""
    is_stale: bool


def general_check(store: Store) -> tuple[Check, list[Draw]] | None:
    """The newest finished check of the whole pool, or an unfinished one that has outgrown it."""
    found = []
    for check in store.checks.newest_first():
        if check.is_of_whole_pool and (answered := store.checks.counted(check)):
            found.append((check, answered))
            if check.outcome and len(answered) == len(store.checks.draws(check)):
                break
    return max(found, key=lambda pair: len(pair[1]), default=None)


def interval(verdicts: list[bool | None], population: int) -> tuple[float, float, float]:
    """The share right, and its 95% interval. None stands for undecided."""
    right, undecided = sum(map(bool, verdicts)), verdicts.count(None)
    return right / len(verdicts), *share_of_set(right, undecided, len(verdicts), population)


def accuracy(store: Store) -> Accuracy | None:
    if (found := general_check(store)) is None:
        return None
    (check, answered), backbone = found, Recipe.of(store).key
    terms, sample = check.terms, store.checks.draws(check)
    verdicts = [draw.is_right for draw in answered]
    own = store.state.decisions(draw.item for draw in sample if draw.item and draw.is_answered)
    since = len(store.state.teaching(after=check.id).keys() - own.keys())
    # An undo or a deleted class leaves fewer labels, and accepting leaves harder images.
    labels = store.state.counts().total - sum(bool(said.label) for said in own.values())
    then = (check.labels_then + terms.accepted, terms.pool, terms.backbone)
    return Accuracy(
        *interval(verdicts, check.population),
        checked=len(answered),
        undecided=verdicts.count(None),
        drawn=len(sample),
        population=check.population,
        model=terms.model,
        at=check.at,
        labels_since=since,
        is_stale=bool(since) or then != (labels, store.cache.count_embedded(backbone), backbone),
    )
