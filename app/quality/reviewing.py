"""What deserves a second look: doubtful, disputed and unsure labels, replaced files, duplicates."""

from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.engine.arrays import Floats, Ints
from fieldmark.engine.statistics.suspects import suspects
from fieldmark.store.cache.cache import Cache
from fieldmark.store.directory import Store
from fieldmark.store.records import TRUSTED, Decision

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
    return suspects(model.snapshot.points, model.snapshot.trained_on, model.snapshot.bursts)


def suspect_labels(advice: Advice, *, least_lead: float = CLEAR_LEAD) -> list[Suspect]:
    """Likeliest wrong first."""
    model, known = advice.model, advice.known
    doubted = [
        (
            model.items[row],
            model.classes[model.snapshot.trained_on[row]],
            model.classes[rival],
            lead,
        )
        for row, rival, lead in zip(*_ranking(model), strict=True)
        if lead >= least_lead and advice.labels[row] == model.snapshot.trained_on[row]
    ] + (advice.store.cache.note(_kept_for(model.info.recipe)) or [])
    decisions = advice.store.state.decisions(item for item, *_ in doubted)
    found = [
        Suspect(item, known[label].name, known[rival].name, float(lead))
        for item, label, rival, lead in doubted
        if (said := decisions.get(item)) and not said.is_confirmed and item in model.rows
        if said.label
        and said.class_id == known.id_of(label) != (known.id_of(rival) or said.class_id)
    ]
    strongest = {s.path: s for s in sorted(found, key=lambda suspect: suspect.lead)}
    return sorted(strongest.values(), key=lambda suspect: -suspect.lead)


def keep_suspects(advice: Advice, recipe: str) -> None:
    """A fine-tuned backbone has learnt the wrong labels too, and would no longer find them odd."""
    id_of = advice.known.id_of
    kept = [(s.path, id_of(s.label), id_of(s.rival), s.lead) for s in suspect_labels(advice)]
    advice.store.cache.set_note(_kept_for(recipe), kept)


def _kept_for(recipe: str) -> str:
    return f"suspects before {recipe}"


def replaced_files(store: Store) -> dict[str, str]:
    held = {old.picture.path: str(old.decision.label) for old in store.state.replaced()}
    return {path: held[path] for path in sorted(store.cache.files_at(held))}


def not_told_apart(store: Store, groups: list[list[str]]) -> list[list[str]]:
    """Without those that an expert says are not duplicates. Identical files always are."""
    said = store.state.told_apart(item for group in groups for item in group)
    unusable, found = store.state.with_status("unusable"), []
    for group in groups:
        verdicts = [said.get(item, set()) for item in group if item in said or item not in unusable]
        if not (verdicts and set.intersection(*verdicts)):
            found.append(group)
            continue
        by_content = defaultdict(list)
        for item, file in sorted(store.cache.files_at(group).items()):
            by_content[file.content].append(item)
        found += [copies for copies in by_content.values() if len(copies) > 1]
    return found


def duplicates(groups: list[list[str]], decisions: dict[str, Decision]) -> list[Duplicates]:
    """The groups that are not settled, those with different labels first.

    One is settled when a single image of it is usable, or each label has been looked at again.
    """
    found, unusable = [], {item for item, said in decisions.items() if said.status == "unusable"}
    for group in groups:
        usable = [item for item in group if item not in unusable]
        said = {p: d for p in usable if (d := decisions.get(p)) and d.status in TRUSTED}
        if len(usable) > 1 and not all(p in said and said[p].is_confirmed for p in usable):
            labels = sorted({str(decision.label) for decision in said.values()})
            found.append(Duplicates(sorted(usable, key=lambda path: path not in said), labels))
    return sorted(found, key=lambda d: (len(d.labels) < 2, -len(d.paths)))


def are_identical(paths: list[str], cache: Cache) -> bool:
    hashes = (file.content for path in paths if (file := cache.file(path)))
    first = next(hashes, None)
    return all(content == first for content in hashes)


def agreement(store: Store) -> Agreement | None:
    """Over the images that two experts labelled, with Cohen's kappa."""
    if not (pairs := store.state.opinions()):
        return None
    share = sum(first == second for first, second in pairs) / len(pairs)
    firsts, seconds = (Counter(labels) for labels in zip(*pairs, strict=True))
    by_chance = sum(firsts[label] * seconds[label] for label in firsts) / len(pairs) ** 2
    kappa = (share - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(len(pairs), share, kappa)
