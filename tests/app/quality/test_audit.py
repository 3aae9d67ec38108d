"""Measuring accuracy on a random sample, and the figures for each class."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from fieldmark.app import FieldmarkError, Project
from fieldmark.app.quality import checks, curves
from fieldmark.app.quality.class_figures import ClassReport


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
    assert [point.x for point in curves.learning_curve(taught.store)] == [16, 32, 48]

    taught.label({path: truth[path] for path in taught.next(3)})
    assert (taught.accuracy().is_stale, taught.accuracy().labels_since) == (True, 3)


def test_nothing_changes_a_closed_check(taught):
    frozen, sample, editor = guesses(taught), taught.audit(8), taught.editor()
    editor.label({path: frozen[path] for path in sample[:6]} | dict.fromkeys(sample[6:], "New"))
    for later in (
        editor.undo,
        lambda: editor.label(dict.fromkeys(sample, "New")),
        lambda: editor.merge_class(frozen[sample[7]], into="New"),
        lambda: editor.delete_class("New"),
        lambda: (editor.set_aside(taught.audit(20)[:1], "skipped"), checks.stop(taught.store, "x")),
    ):
        later()
        assert (taught.accuracy().estimate, taught.accuracy().checked) == (0.75, 8)
    with pytest.raises(FieldmarkError, match="never changes"):
        taught.store.labels_file.run("UPDATE draws SET is_right = 1")


def test_only_blind_answers_count_and_they_follow_their_class(taught, tmp_path):
    frozen, sample, editor = guesses(taught), taught.audit(30), taught.editor()
    editor.label({path: frozen[path] for path in sample[:3]})
    rows = "".join(f"{path},{frozen[path]}\n" for path in sample[20:])
    (tmp_path / "in.csv").write_text(f"path,label\n{rows}")
    taught.import_labels(tmp_path / "in.csv")
    editor.label({sample[10]: frozen[sample[10]]}, suggested=frozen[sample[10]])
    editor.confirm({sample[11]: frozen[sample[11]]})
    assert taught.store.checks.awaited() == sample[3:]
    editor.edit_class(frozen[sample[3]], new_name="Renamed")
    editor.label({sample[3]: "Renamed", sample[4]: "Twin"})
    assert (taught.accuracy().estimate, taught.accuracy().checked) == (0.8, 5)
    editor.merge_class(
        taught.live.advice().known.id_of(frozen[sample[4]]) or "Renamed", into="Twin"
    )
    assert taught.accuracy().estimate == 1


def test_checks_started_at_once_are_one(taught):
    advice = taught.live.current()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: checks.start(advice, 20, None, str(n), replace=False), range(4)))
    assert len(taught.store.checks.newest_first()) == 1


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
    assert list(taught.store.checks.awaited()) == sample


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
    assert taught.store.state.decisions()[sample[0]].note == "blurred"


def test_confidence_and_totals_follow_the_checks(taught):
    frozen = guesses(taught)
    before = sum(p.confidence for p in taught.predictions() if p.path in frozen) / len(frozen)
    sample = taught.audit(100)
    (other, _), (one, _) = Counter(frozen[path] for path in sample).most_common(2)
    told = {path: one if label == other else label for path, label in frozen.items()}
    taught.label({path: told[path] for path in sample})
    figures = {row.name: row for row in ClassReport(taught.live.current()).figures()}
    assert (figures[other].precision.estimate, figures[one].precision.estimate) == (0, 1)
    assert figures[other].recall is None
    assert figures[one].recall.high < 0.9
    true_total = [*(told | taught.labels()).values()].count(one)
    assert figures[one].total_range[0] <= true_total <= figures[one].total_range[1]
    assert sum(row.total for row in figures.values()) == pytest.approx(180, abs=3)
    assert taught.live.advice().calibration(before) < before


def test_one_class_can_be_checked_without_passing_for_the_pool(taught):
    frozen = guesses(taught)
    label = next(iter(frozen.values()))
    sample = taught.audit(6, label=label)
    assert {frozen[path] for path in sample} == {label}
    taught.label(dict.fromkeys(sample, label))
    assert taught.accuracy() is None
    precisions = {row.name: row.precision for row in ClassReport(taught.live.advice()).figures()}
    assert [name for name, found in precisions.items() if found] == [label]


def test_an_audit_needs_guesses_and_a_size(project):
    with pytest.raises(FieldmarkError, match="Label some"):
        project.audit(10)
    with pytest.raises(FieldmarkError, match="not 0"):
        project.audit(0)
