"""Pools larger than the core that is learnt from. The core is made small for the purpose."""

import numpy as np
import pytest

from fieldmark.app.screens.browsing import Filters, next_page
from fieldmark.engine.arrays import UNLABELLED, unit_length
from fieldmark.engine.learning import core, neighbours, suggestions


@pytest.fixture
def small_core(monkeypatch):
    monkeypatch.setattr(core, "CORE", 100)
    monkeypatch.setattr(core, "MOST_STRANGERS", 10)
    monkeypatch.setattr(suggestions, "MOST_RESCORED", 100)


def test_images_outside_the_core_are_guessed_asked_about_and_shown(taught, truth, small_core):
    taught.train()
    model = taught.live.advice().model
    outside = model.items[len(model.snapshot.neighbours) :]
    assert len(outside) == 80
    assert not taught.labels().keys() & outside
    guesses = {p.path: p.label for p in taught.predictions()}
    assert np.mean([guesses[path] == truth[path] for path in outside]) > 0.85
    assert sorted(taught.next(999)) == sorted(truth.keys() - taught.labels().keys())

    page = next_page(taught.live.advice(), Filters(like=outside[0]), without=())
    assert truth[page.paths[1]].split()[0] == truth[outside[0]].split()[0]
    taught.label({outside[0]: "Newcomer"})
    assert "Newcomer" in [suggestion.label for suggestion in taught.suggestions(page.paths[1], 3)]
    taught.train()
    assert taught.live.advice().model.rows[outside[0]] < 100


def test_the_core_takes_in_strangers_and_every_class(small_core, monkeypatch):
    monkeypatch.setattr(core, "MOST_LABELLED", 20)
    labels, familiarity = np.full(1000, UNLABELLED), np.ones(1000)
    labels[500:900], labels[900], familiarity[990] = 0, 1, 0.1
    order, size = core.core_first(labels, familiarity)
    assert (size, sorted(order)) == (100, list(range(1000)))
    assert {900, 990} <= {*order[:size]}


def test_approximate_search_finds_nearly_all_neighbours(monkeypatch):
    monkeypatch.setattr(neighbours, "EXACT_UP_TO", 100)
    random = np.random.default_rng(0)
    points = unit_length(
        random.normal(size=(40, 32)).repeat(60, 0) + random.normal(size=(2400, 32)) / 2
    )
    exact = neighbours.nearest(points[:300], points, 10)[0]
    found = neighbours.Index(points, probes=6).nearest(points[:300], 10)[0]
    assert np.mean([len({*a} & {*b}) for a, b in zip(exact, found, strict=True)]) > 9.8
