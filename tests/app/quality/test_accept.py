"""Accepting guesses in bulk. A simulated expert knows the truth. The sample is small, so the
bounds are loose.
"""

import csv
from collections import Counter

import pytest

from fieldmark.app import FieldmarkError
from fieldmark.app.quality import accepting
from fieldmark.app.quality.statements import of_acceptances


@pytest.fixture
def guessed(taught):
    return {p.path: p.label for p in taught.predictions() if p.source == "predicted"}


def with_source(project, source):
    return {p.path: p for p in project.predictions() if p.source == source}


def test_a_passed_set_is_kept_apart_and_can_be_revoked(taught, guessed, truth, tmp_path):
    asked = []
    result = taught.accept(0.25, ask=lambda path: asked.append(path) or truth[path])
    accepted = with_source(taught, "accepted")
    assert (result.passed, result.checks, result.accepted) == (True, len(asked), len(accepted))
    assert len(accepted) > 2 * len(asked) > 20
    assert all(p.label == guessed[p.path] and p.confidence <= 1 for p in accepted.values())
    assert sum(p.label != truth[p.path] for p in accepted.values()) <= 0.25 * len(accepted)
    assert {*asked} <= with_source(taught, "expert").keys()
    taught.train()
    assert taught.status().model_labels == 48 + len(asked)

    taught.export(tmp_path / "out.csv")
    rows = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert Counter(row["source"] for row in rows)["accepted"] == len(accepted)
    assert "at most 25% of them are wrong" in (tmp_path / "out.csv.data-card.txt").read_text()

    corrected = next(iter(accepted))
    taught.editor().edit_class(late := accepted[corrected].label, critical=True)
    count = sum(p.label == late for p in accepted.values())
    assert f"{late} is critical, yet its labels include {count} " in " ".join(
        of_acceptances(taught.store)
    )
    taught.label({corrected: "Other"})
    taught.editor().revoke_accepted()
    assert (taught.status().accepted, taught.labels()[corrected]) == (0, "Other")
    taught.editor().undo()
    assert taught.status().accepted == len(accepted) - 1


def test_a_model_that_is_sure_and_often_wrong_fails_and_the_next_attempt_has_less_risk(
    taught, truth
):
    # Every other moth is of a kind that nobody has named, and that looks like the rest.
    real = truth | dict.fromkeys(list(truth)[::2], "Cryptic")
    result = taught.accept(0.25, ask=real.get)
    assert (result.passed, taught.status().accepted) == (False, 0)
    assert 0 < result.errors < result.checks
    first = taught.store.checks.latest()
    while taught.editor().undo() and "Cryptic" in taught.labels().values():
        pass
    taught.label({path: truth[path] for path in taught.audit(60)})
    assert accepting.proposal(taught.live.current(), 0.5, None).trial.risk < first.terms.risk / 2


def test_skipped_checks_accept_nothing(taught):
    result = taught.accept(0.25, ask=lambda path: None)
    assert (result.passed, result.errors, taught.status().accepted) == (False, result.checks, 0)
    assert 0 < result.checks < 10


def test_critical_classes_stay_out_and_get_a_bound(taught, guessed, truth):
    critical = next(iter(guessed.values()))
    taught.editor().edit_class(critical, critical=True)
    chances = dict(
        zip(taught.live.advice().model.items, taught.live.advice().chance_of(critical), strict=True)
    )
    result = taught.accept(0.3, ask=truth.get)
    accepted = with_source(taught, "accepted")
    assert max(chances[path] for path in accepted) < 0.02
    assert sum(truth[path] == critical for path in accepted) <= result.hidden[critical]
    assert 0 < result.hidden[critical] < 0.3 * len(accepted)
    with pytest.raises(FieldmarkError, match="critical"):
        taught.accept(0.3, ask=truth.get, label=critical)


def test_one_class_alone(taught, guessed, truth):
    label, *others = sorted({*guessed.values()})[:6]
    for other in others:
        taught.editor().merge_class(other, into=label)
    merged = {path: label if name in others else name for path, name in truth.items()}
    assert taught.accept(0.3, ask=merged.get, label=label).passed
    assert {p.label for p in with_source(taught, "accepted").values()} == {label}


def test_an_attempt_goes_on_after_a_lost_cache_and_spares_what_was_said_meanwhile(
    taught, guessed, truth
):
    answers = iter(range(5))
    with pytest.raises(StopIteration):
        taught.accept(0.25, ask=lambda path: [next(answers), truth[path]][1])
    sample = {draw.item for draw in taught.store.checks.draws(taught.store.checks.current())}
    surest = sorted(with_source(taught, "predicted").values(), key=lambda p: -p.confidence)
    relabelled, doubted, moved = [p.path for p in surest if p.path not in sample][:3]
    taught.editor().label({relabelled: "Other"}, rejected={doubted: guessed[doubted]})
    root = taught.store.folder.root
    (root / moved).rename(root / "moved.jpg")
    for part in taught.store.directory.glob("cache.db*"):
        part.unlink()
    result = taught.accept(0.25, ask=truth.get)
    assert result.passed and len(taught.store.checks.newest_first()) == 1
    labels = taught.labels()
    assert (labels[relabelled], labels["moved.jpg"]) == ("Other", guessed[moved])
    assert doubted not in labels


def test_an_impossible_bound_asks_nothing(taught):
    assert not taught.accept(0.002, ask=pytest.fail).passed
    with pytest.raises(FieldmarkError, match="500%"):
        taught.accept(5, ask=pytest.fail)
