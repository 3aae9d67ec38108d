"""Site by site: how sure and how right the guesses are. A model fails on new cameras first."""

from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.app.quality.accuracy import general_check, interval
from fieldmark.app.quality.class_figures import FEWEST_CHECKS, Share
from fieldmark.engine.arrays import UNLABELLED, Ints, Mask
from fieldmark.engine.learning.suggestions import FAMILIAR
from fieldmark.store.boxes import parse_item
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError
from fieldmark.store.formats.field.deployments import read_deployments, sites_of, usual_table
from fieldmark.store.records import TRUSTED
from fieldmark.store.sites import by_frame


class SiteFigures(NamedTuple):
    name: str
    labelled: int
    predicted: int
    confidence: float | None
    """The mean over its guesses."""
    unfamiliar: float | None
    """The share of its guesses that are unlike any labelled item."""
    accuracy: Share | None

    @property
    def weakness(self) -> tuple[bool, float, str]:
        """Sorts the weakest first: by the lower of what was measured and what is expected."""
        # Of what is unlike all that it has learnt, a model can be sure and wrong.
        expected = (self.confidence or 0) * (1 - (self.unfamiliar or 0))
        rates = [expected, *([self.accuracy.estimate] if self.accuracy else [])]
        return not self.predicted, min(rates), self.name


def site_figures(advice: Advice) -> list[SiteFigures]:
    """Weakest first. Empty unless there are several sites."""
    names, numbers = _numbered(advice.model, advice.store, _stamp(advice.store))
    if not names:
        return []

    def total(among: Mask, weights: np.ndarray | None = None) -> list[float]:
        chosen = None if weights is None else weights[among]
        return np.bincount(numbers[among], chosen, len(names) + 1).tolist()[:-1]

    guessed, verdicts = advice.best[0] != UNLABELLED, defaultdict(list)
    general = general_check(advice.store)
    for draw in general[1] if general else ():
        if draw.item in advice.model.rows:
            verdicts[numbers[advice.model.rows[draw.item]]].append(draw.is_right)
    # A site's part of a random sample is a random sample of the site.
    measured = {
        number: Share(*interval(own, general[0].population), len(own))
        for number, own in verdicts.items()
        if general and len(own) >= FEWEST_CHECKS
    }
    columns = (
        total(advice.standings.are(*TRUSTED)),
        total(guessed),
        total(guessed, advice.confidences),
        total(guessed & (advice.model.snapshot.familiarity < FAMILIAR)),
    )
    found = [
        SiteFigures(
            names[number],
            int(labelled),
            int(guesses),
            sure / guesses if guesses else None,
            unfamiliar / guesses if guesses else None,
            measured.get(number),
        )
        for number, (labelled, guesses, sure, unfamiliar) in enumerate(zip(*columns, strict=True))
    ]
    return sorted(found, key=lambda site: site.weakness)


def at_site(advice: Advice, name: str) -> Mask:
    names, numbers = _numbered(advice.model, advice.store, _stamp(advice.store))
    return numbers == (names.index(name) if name in names else -1)


def real_sites(store: Store) -> dict[str, str]:
    """By path. Subfolders are sites only where cameras filled them. Else they may be anything."""
    return _real_sites(store, _stamp(store))


def _stamp(store: Store) -> str:
    """Changes with anything that decides the sites."""
    table, classes = usual_table(store), [own.name for own in store.state.classes()]
    notes = store.cache.note("listing"), store.cache.note("bursts")
    return str([*notes, store.state.imports(), table and table.stat().st_mtime_ns, classes])


@lru_cache(maxsize=1)
def _numbered(model: Model, store: Store, stamp: str) -> tuple[list[str], Ints]:
    """The sites, and each row's number among them. One past the last stands for none."""
    sites = real_sites(store)
    numbers = {name: number for number, name in enumerate(sorted(set(sites.values())))}
    if len(numbers) < 2:
        return [], np.zeros(len(model.items), dtype=int)
    names = (sites.get(parse_item(item)[0], "") for item in model.items)
    return list(numbers), np.array([numbers.get(name, len(numbers)) for name in names], dtype=int)


@lru_cache(maxsize=1)
def _real_sites(store: Store, stamp: str) -> dict[str, str]:
    paths = {parse_item(item)[0] for item in store.cache.readable_items()}
    columns, sites = by_frame(store.state.columns()), None
    # An export says what is wrong with the table. This screen does without it.
    with suppress(InputError, OSError):
        sites = sites_of(store, paths, columns, read_deployments(usual_table(store)))
    sites = sites or sites_of(store, paths, columns, [])
    if sites.has_cards or 2 * len(store.cache.bursts()) > len(paths):
        return sites.of
    return {path: site for path, site in sites.of.items() if site not in sites.guessed}
