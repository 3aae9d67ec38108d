"""Bursts and boxes through the whole loop, on drawn frames, with a simulated expert."""

import csv
import shutil
from collections import defaultdict

import pytest
from PIL import Image

from fieldmark.app.embedding import batches
from fieldmark.app.quality.statements import of_acceptances
from fieldmark.app.screens.surroundings import surroundings
from fieldmark.app.tuning.shares import share_labels


@pytest.fixture
def frames(camera_sample):
    """Each frame's class."""
    return {path: own[0].species if own else "empty" for path, own in camera_sample[1].items()}


def bursts_in(project):
    members = defaultdict(list)
    for row in project.predictions():
        members[row.burst].append(row.item)
    return list(members.values())


def test_a_burst_is_no_duplicate_but_a_copy_of_its_frame_is(survey, frames):
    assert survey.duplicates() == []
    root, path = survey.store.folder.root, next(iter(frames))
    shutil.copy(root / path, root / "copy.jpg")
    (picture := Image.open(root / path)).save(
        root / "saved.jpg", quality="keep", exif=picture.getexif()
    )
    survey.index()
    assert survey.duplicates() == [sorted([path, "copy.jpg", "saved.jpg"])]


def test_no_burst_both_teaches_and_judges_a_fine_tuning(survey, frames):
    survey.label(frames)
    shares = share_labels(survey.store, validates=True)
    assert shares.held_out and shares.teaching
    for burst in bursts_in(survey):
        assert sum(any(path in share for path in burst) for share in shares) == 1
        judges = [shares.held_out[path] for path in burst if path in shares.held_out]
        assert len(judges) == len(set(judges))


def test_examples_come_from_different_bursts(survey, frames):
    survey.label(dict(list(frames.items())[1:]))
    bursts = {row.path: row.burst for row in survey.predictions()}
    for label, _, examples in survey.suggestions(next(iter(frames))):
        known = {bursts[path] for path, own in list(frames.items())[1:] if own == label}
        assert len({bursts[path] for path in examples}) == min(len(known), 4)


def test_the_key_for_a_burst_spares_what_a_check_has_drawn(survey, frames):
    survey.label({path: frames[path] for path in survey.next(8)})
    drawn = survey.audit(5)[0]
    sibling = next(p for burst in bursts_in(survey) if drawn in burst for p in burst if p != drawn)
    strip = surroundings(survey.store, sibling, survey.live.current(), is_blind=False)["burst"]
    assert [(e["is_open"], e["differs"]) for e in strip if e["path"] == drawn] == [(False, False)]
    assert surroundings(survey.store, drawn)["burst"] == []


def test_a_check_that_is_answered_by_the_burst_counts_only_the_frames_that_it_drew(survey, frames):
    survey.label({path: frames[path] for path in survey.next(8)})
    drawn = set(survey.audit(10))
    for burst in (burst for burst in bursts_in(survey) if drawn & set(burst)):
        survey.label({path: frames[path] for path in burst})
    assert (survey.accuracy().checked, survey.accuracy().undecided) == (10, 0)
    assert survey.status().labelled > 25


def test_clearing_empty_frames_says_how_many_animals_they_can_hide(survey, frames):
    # Enough to test: all but one species count as empty.
    truth = {path: name if name == "deer" else "empty" for path, name in frames.items()}
    survey.label({burst[0]: truth[burst[0]] for burst in bursts_in(survey)})
    result = survey.accept(0.3, ask=truth.get, label="empty")
    cleared = [row for row in survey.predictions() if row.source == "accepted"]
    assert {row.label for row in cleared} == {"empty"}
    assert sum(truth[row.path] != "empty" for row in cleared) <= result.most_wrong < len(cleared)
    assert f"at most {result.most_wrong} of them hide an animal" in of_acceptances(survey.store)[0]


def test_boxes_are_learnt_like_images_from_one_decoding_of_each_frame(
    survey, camera_sample, monkeypatch, tmp_path
):
    animals = dict(sorted(camera_sample[1].items(), key=lambda frame: -len(frame[1]))[:30])
    boxes = survey.editor().add_boxes({p: [one.box for one in own] for p, own in animals.items()})
    truth = dict(zip(boxes, (one.species for own in animals.values() for one in own), strict=True))
    opened, decoded = [], batches.decoded
    monkeypatch.setattr(
        batches, "decoded", lambda path, *a, **k: opened.append(path) or decoded(path, *a, **k)
    )
    asked = [item for item in survey.next(1000) if item in truth]
    assert sorted(asked) == sorted(boxes) and len(boxes) > len(opened) == len(animals)
    survey.label({item: truth[item] for item in asked[:12]})
    survey.train()
    guesses = [row for row in survey.predictions() if row.box and row.source == "predicted"]
    assert sum(row.label == truth[row.item] for row in guesses) > 0.7 * len(guesses)

    root, table = survey.store.folder.root, tmp_path / "guesses.csv"
    found = survey.predict(root, table, boxes=root / "drawn-detections.json", min_score=0.7)
    again = {guess.item: guess.label for guess in found.guesses}
    assert sum(again.get(row.item) == row.label for row in guesses) > 0.8 * len(guesses)
    rows = list(csv.DictReader(table.read_text().splitlines()))
    assert {row["path"] for row in rows if row["width"] != ""} == {
        p for p, own in camera_sample[1].items() if own
    }
    assert {row["path"] for row in rows} == camera_sample[1].keys()

    survey.editor().remove_boxes([gone := guesses[0].item])
    assert gone not in survey.next(1000)
    survey.editor().undo()
    assert survey.suggestions(gone)[0].label == guesses[0].label
