"""Accepting guesses in bulk. The sample is small, so the bounds are loose."""

import csv
from collections import Counter

import pytest

from fieldmark.app import FieldmarkError
from fieldmark.app.quality import accepting


@pytest.fixture
def guessed(taught):
    return {p.path: p.label for p in taught.predictions() if p.source == "predicted"}


def with_source(project, source):
    return {p.path: p for p in project.predictions() if p.source == source}


def test_a_passed_set_is_kept_apart_and_can_be_revoked(taught, guessed, tmp_path):
    asked = []
    result = taught.accept(0.25, ask=lambda path: asked.append(path) or guessed[path])
    accepted = with_source(taught, "accepted")
    assert (result.passed, result.checks, result.accepted) == (True, len(asked), len(accepted))
    assert len(accepted) > 2 * len(asked) > 20
    assert all(p.label == guessed[p.path] and p.confidence <= 1 for p in accepted.values())
    assert {*asked} <= with_source(taught, "expert").keys()
    taught.train()
    assert taught.status().model_labels == 48 + len(asked)

    taught.export(tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert Counter(row["source"] for row in rows)["accepted"] == len(accepted)
    assert "at most 25% of them are wrong" in (tmp_path / "out.csv.data-card.txt").read_text()

    corrected = next(iter(accepted))
    taught.label({corrected: "Other"})
    taught.editor().revoke_accepted()
    assert (taught.status().accepted, taught.labels()[corrected]) == (0, "Other")
    taught.editor().undo()
    assert taught.status().accepted == len(accepted) - 1


@pytest.mark.parametrize("answer", ["Something else", None])
def test_wrong_or_skipped_checks_accept_nothing_and_cost_risk(taught, guessed, answer):
    result = taught.accept(0.25, ask=lambda path: answer)
    assert (result.passed, result.errors, taught.status().accepted) == (False, result.checks, 0)
    assert result.checks < 10
    (first,) = taught.state().audits.values()
    taught.label({path: guessed[path] for path in taught.audit(40)})
    assert (
        accepting.proposal(taught.store, taught.advice(), 0.5, None).trial.risk
        < first.terms.risk / 2
    )


def test_critical_classes_stay_out_and_get_a_bound(taught, guessed):
    critical = next(iter(guessed.values()))
    taught.editor().edit_class(critical, critical=True)
    chances = dict(
        zip(taught.advice().model.paths, taught.advice().chance_of(critical), strict=True)
    )
    result = taught.accept(0.3, ask=guessed.get)
    accepted = with_source(taught, "accepted")
    assert max(chances[path] for path in accepted) < 0.02
    assert 0 < result.hidden[critical] < 0.3 * len(accepted)
    with pytest.raises(FieldmarkError, match="critical"):
        taught.accept(0.3, ask=guessed.get, label=critical)


def test_one_class_alone(taught, guessed):
    label, *others = sorted({*guessed.values()})[:6]
    for other in others:
        taught.editor().merge_class(other, into=label)
    assert taught.accept(0.3, ask=lambda path: label, label=label).passed
    assert {p.label for p in with_source(taught, "accepted").values()} == {label}


def test_an_interrupted_attempt_goes_on_and_spares_what_was_said_meanwhile(taught, guessed):
    answers = iter(range(5))
    with pytest.raises(StopIteration):
        taught.accept(0.25, ask=lambda path: [next(answers), guessed[path]][1])
    (audit,) = taught.state().audits.values()
    surest = sorted(with_source(taught, "predicted").values(), key=lambda p: -p.confidence)
    relabelled, doubted = [p.path for p in surest if p.path not in audit.sample][:2]
    taught.editor().label({relabelled: "Other"}, rejected={doubted: guessed[doubted]})
    assert taught.accept(0.25, ask=guessed.get).passed
    assert len(taught.state().audits) == 1
    assert taught.labels()[relabelled] == "Other"
    assert doubted not in taught.labels()


def test_an_impossible_bound_asks_nothing(taught):
    assert not taught.accept(0.002, ask=pytest.fail).passed
    with pytest.raises(FieldmarkError, match="500%"):
        taught.accept(5, ask=pytest.fail)
