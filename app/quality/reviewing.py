"""What deserves a second look: doubtful, disputed and unsure labels, changed files, duplicates."""

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.statistics.suspects import suspects
from fieldmark.store.cache.cache import Cache
from fieldmark.store.labels.state import LabelState
from fieldmark.store.records import TRUSTED

CLEAR_LEAD = 0.1


class Suspect(NamedTuple):
    path: str
    label: str
    rival: str
    lead: float
    """Of the rival over the label, judged by the other labels: about 1 for a plain case."""


class Duplicates(NamedTuple):
    paths: list[str]
    labels: list[str]


class Agreement(NamedTuple):
    images: int
    share: float
    kappa: float | None


@lru_cache(maxsize=1)
def _ranking(model: Model) -> tuple[Ints, Ints, Floats]:
    return suspects(model.snapshot.points, model.snapshot.trained_on)


def suspect_labels(
    advice: Advice, cache: Cache, *, least_lead: float = CLEAR_LEAD
) -> list[Suspect]:
    """Likeliest wrong first."""
    model, state, found = advice.model, advice.state, []
    for row, rival, lead in zip(*_ranking(model), strict=True):
        if lead < least_lead:
            break
        path, name = model.paths[row], model.classes[rival]
        is_same = advice.labels[row] == model.snapshot.trained_on[row]
        if is_same and name in state.classes and not state.decisions[path].is_confirmed:
            found.append(Suspect(path, state.labels[path], name, float(lead)))
    for earlier in map(Suspect._make, cache.note(_kept_for(model.info.recipe)) or []):
        is_open = state.labels.get(earlier.path) == earlier.label and earlier.rival in state.classes
        if is_open and not state.decisions[earlier.path].is_confirmed:
            found.append(earlier)
    strongest = {s.path: s for s in sorted(found, key=lambda suspect: suspect.lead)}
    return sorted(strongest.values(), key=lambda suspect: -suspect.lead)


def keep_suspects(cache: Cache, recipe: str, found: list[Suspect]) -> None:
    """A fine-tuned backbone has learnt the wrong labels too, and would no longer find them odd."""
    cache.set_note(_kept_for(recipe), found)


def _kept_for(recipe: str) -> str:
    return f"suspects before {recipe}"


def changed_since_labelled(state: LabelState, cache: Cache) -> list[str]:
    files = cache.files_at(state.labels)
    return [p for p, file in files.items() if file.hash not in (None, state.decisions[p].hash)]


def duplicates(groups: list[list[str]], state: LabelState) -> list[Duplicates]:
    """Those with different labels first, unless each label has been looked at again."""
    found = []
    for group in groups:
        said = [d for p in group if (d := state.decisions.get(p)) and d.status in TRUSTED]
        labels = sorted({str(decision.label) for decision in said})
        if len(labels) < 2 or not all(decision.is_confirmed for decision in said):
            paths = sorted(group, key=lambda path: path not in state.labels) if said else group
            found.append(Duplicates(paths, labels))
    return sorted(found, key=lambda d: (len(d.labels) < 2, -len(d.paths)))


def are_identical(paths: list[str], cache: Cache) -> bool:
    hashes = (file.hash for path in paths if (file := cache.file(path)))
    first = next(hashes, None)
    return all(content == first for content in hashes)


def agreement(state: LabelState) -> Agreement | None:
    """Over the images that two experts labelled, with Cohen's kappa."""
    if not (pairs := list(state.opinions.values())):
        return None
    share = sum(first == second for first, second in pairs) / len(pairs)
    firsts, seconds = (Counter(labels) for labels in zip(*pairs, strict=True))
    by_chance = sum(firsts[label] * seconds[label] for label in firsts) / len(pairs) ** 2
    kappa = (share - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(len(pairs), share, kappa)
