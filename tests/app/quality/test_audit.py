"""Measuring accuracy on a random sample, and the figures for each class."""

from collections import Counter

import pytest

from fieldmark.app import FieldmarkError, Project
from fieldmark.app.quality import curves
from fieldmark.app.quality.class_figures import Classes


def guesses(project):
    return {p.path: p.label for p in project.predictions() if p.source == "predicted"}


def test_the_frozen_guesses_are_scored_and_the_answers_are_learnt_from(taught, truth):
    assert taught.accuracy() is None
    frozen, sample = guesses(taught), taught.audit(40)
    assert len({*sample} & frozen.keys()) == 40
    answers = {path: frozen[path] for path in sample[:30]} | dict.fromkeys(sample[30:], "Newcomer")
    for part in (sample[:35], sample[35:]):
        taught.label({path: answers[path] for path in part})
        taught.train()
    with Project.open(taught.store.folder.root) as again:
        found = again.accuracy()
    assert (found.estimate, found.checked, found.population) == (0.75, 40, 132)
    assert 0.58 < found.low < 0.75 < found.high < 0.88
    assert taught.status().model_labels == 88
    assert not found.is_stale
    assert [point.x for point in curves.learning_curve(taught.state())] == [16, 32, 48]

    taught.editor().merge_class(frozen[sample[0]], into="Newcomer")
    merged = sum(frozen[path] == frozen[sample[0]] for path in sample[30:])
    assert taught.accuracy().estimate == (30 + merged) / 40
    taught.label({path: truth[path] for path in taught.next(3)})
    assert (taught.accuracy().is_stale, taught.accuracy().labels_since) == (True, 3)


def test_no_way_of_not_answering_flatters_the_figure(taught):
    frozen, sample = guesses(taught), taught.audit(20)
    editor = taught.editor()
    editor.edit_class(frozen[sample[3]], parent="Genus")
    for path, status in zip(sample, ("skipped", "unsure", "unusable"), strict=False):
        editor.set_aside([path], status)
    taught.label({sample[3]: "Genus"} | {path: frozen[path] for path in sample[5:10]})
    found = taught.accuracy()
    assert (found.estimate, found.checked, found.undecided, found.drawn) == (0.5, 10, 4, 20)
    assert found.high > 0.9

    # Undo takes back answers, but never the draw.
    while editor.undo():
        pass
    assert list(taught.state().awaited) == sample


def test_agreeing_with_the_model_afterwards_does_not_count(taught):
    frozen, sample = guesses(taught), taught.audit(2)
    taught.label({sample[0]: "Slip"})
    taught.label({sample[0]: frozen[sample[0]], sample[1]: "Other"})
    taught.editor().confirm({sample[1]: frozen[sample[1]]})
    assert taught.accuracy().estimate == 0.5


def test_unsure_images_are_sampled_too_and_must_be_answered_anew(taught):
    taught.editor().set_aside(list(guesses(taught)), "unsure", note="blurred")
    sample = taught.audit(500)
    assert len(sample) == 132
    assert taught.accuracy() is None
    taught.editor().set_aside(sample[:1], "skipped")
    assert taught.accuracy().estimate == 0
    assert taught.state().decisions[sample[0]].note == "blurred"


def test_confidence_and_totals_follow_the_checks(taught):
    frozen = guesses(taught)
    before = sum(p.confidence for p in taught.predictions() if p.path in frozen) / len(frozen)
    sample = taught.audit(100)
    (other, _), (one, _) = Counter(frozen[path] for path in sample).most_common(2)
    told = {path: one if label == other else label for path, label in frozen.items()}
    taught.label({path: told[path] for path in sample})
    figures = {row.name: row for row in Classes(taught.current_advice()).figures()}
    assert (figures[other].precision.estimate, figures[one].precision.estimate) == (0, 1)
    assert figures[other].recall is None
    assert figures[one].recall.high < 0.9
    true_total = [*(told | taught.labels()).values()].count(one)
    assert figures[one].total_range[0] <= true_total <= figures[one].total_range[1]
    assert sum(row.total for row in figures.values()) == pytest.approx(180, abs=3)
    assert taught.advice().calibration(before) < before


def test_one_class_can_be_checked_without_passing_for_the_pool(taught):
    frozen = guesses(taught)
    label = next(iter(frozen.values()))
    sample = taught.audit(6, label=label)
    assert {frozen[path] for path in sample} == {label}
    taught.label(dict.fromkeys(sample, label))
    assert taught.accuracy() is None
    precisions = {row.name: row.precision for row in Classes(taught.advice()).figures()}
    assert [name for name, found in precisions.items() if found] == [label]


def test_an_audit_needs_guesses_and_a_size(project):
    with pytest.raises(FieldmarkError, match="Label some"):
        project.audit(10)
    with pytest.raises(FieldmarkError, match="not 0"):
        project.audit(0)
