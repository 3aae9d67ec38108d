"""Frames from a fixed camera are known by what moves in them, wherever the model is used."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.takes import subject_ids, takes_of, where_usual
from fieldmark.app.jobs.worker import Worker
from fieldmark.app.model.freshness import lacks_subjects
from fieldmark.app.tuning.cores import learn_core
from fieldmark.assets import trail
from fieldmark.engine.backbone.subjects import find_subjects, sketch


@pytest.fixture
def species(camera_sample):
    return {
        path: " and ".join(sorted({animal.species for animal in animals})) or "empty"
        for path, animals in camera_sample[1].items()
    }


def subjects_of(project):
    return subject_ids(project.store.cache, Recipe())


def test_the_crop_holds_the_animal_and_a_moving_camera_gives_none():
    frames = [frame for frame in trail.frames(2) if frame.site == "meadow"]
    found = find_subjects(np.stack([sketch(frame.picture) for frame in frames]))
    assert (found.presence > 0.5).tolist() == [bool(frame.animals) for frame in frames]
    assert not frames[-1].animals
    (x, y, width, height), (left, top, side, _) = frames[0].animals[0].box, found.crops[0]
    assert left < x + width / 2 < left + side and top < y + height / 2 < top + side and side < 0.6

    shaken = [
        own.picture.crop((9 * n, 6 * n, 600 + 9 * n, 390 + 6 * n)) for n, own in enumerate(frames)
    ]
    assert find_subjects(np.stack([sketch(picture) for picture in shaken])) is None


def test_long_bursts_are_cut_and_copies_and_strays_are_no_evidence():
    takes = takes_of((f"{n}.jpg", "long", f"hash {n}") for n in range(17))
    assert sorted(map(len, takes)) == [5, 6, 6]
    assert takes_of([("a.jpg", "a", "same"), ("a copy.jpg", "a", "same")]) == []
    on_tripod = ["trap/1", "trap/2", "walk/1", "walk/2"]
    others = ["trap/3", "walk/3", "walk/4", "walk/5"]
    assert where_usual(on_tripod, on_tripod + others) == {"trap/1", "trap/2"}


def test_few_answers_sort_a_survey_and_another_folder_alike(survey, species, tmp_path):
    bursts = survey.store.cache.bursts()
    for _ in range(2):
        survey.label({path: species[path] for path in survey.next(6)})
        survey.train()
    assert len({bursts[path] for path in survey.labels()}) == 12
    guesses = {guess.path: guess.label for guess in survey.predictions()}
    assert np.mean([guesses[path] == species[path] for path in species]) > 0.85
    left_behind = [
        path
        for path in species
        if species[path] == "empty" != species[bursts[path]] and path not in survey.labels()
    ]
    assert len(left_behind) > 2 and {guesses[path] for path in left_behind} == {"empty"}
    for path in left_behind:
        burst = [file.item for file in survey.store.cache.burst_of(path)]
        assert survey.live.advice().differing(bursts[path], burst) == {path}

    core = learn_core(survey.store.cache, Recipe(), sorted(species), survey.labels())
    learnt = dict(zip(core.paths, np.array(core.classes)[core.soft_labels.argmax(1)], strict=True))
    assert {learnt[path] for path in left_behind} == {"empty"}

    # Saved again, so that the cache knows none of them.
    burst, card = survey.store.cache.burst_of(left_behind[0]), tmp_path / "card"
    card.mkdir()
    for number, file in enumerate(burst):
        with Image.open(survey.store.folder.locate(file)) as image:
            image.save(card / f"{number}.jpg", quality=95, exif=image.getexif())
    assert [own.label for own in survey.predict(card).guesses] == [guesses[f.path] for f in burst]


@pytest.mark.parametrize("by_worker", [False, True])
def test_a_burst_that_changes_is_looked_at_again_and_no_other(survey, species, by_worker):
    before, cache = subjects_of(survey), survey.store.cache
    assert before.keys() == species.keys()
    gone, *rest = (file.path for file in cache.burst_of(min(species)))
    (survey.store.folder.root / gone).unlink()
    survey.scan()
    if by_worker:
        worker = Worker(survey.store)
        while worker._is_due("finding subjects"):
            list(worker._attempt("finding subjects"))
    else:
        survey.train()
    after = subjects_of(survey)
    assert after.keys() == before.keys() - {gone} and not lacks_subjects(survey.store)
    assert {path for path in after if after[path] != before[path]} == set(rest)
    assert len(cache.embeddings_under(Recipe().subjects_key)) == len(after)


def test_frames_embedded_before_cameras_were_read_get_their_bursts(survey, species):
    with closing(sqlite3.connect(survey.store.directory / "cache.db")) as db, db:
        db.execute("UPDATE files SET camera = NULL, burst = NULL")
    assert not subjects_of(survey)
    survey.index()
    assert subjects_of(survey).keys() == species.keys()


def test_a_burst_in_which_the_camera_moved_stays_whole_frames(survey, species):
    shaken = survey.store.cache.burst_of(min(species))
    for number, file in enumerate(shaken):
        with Image.open(path := survey.store.folder.locate(file)) as image:
            image.rotate(5 * number).save(path, exif=image.getexif())
    survey.index()
    assert subjects_of(survey).keys() == species.keys() - {file.path for file in shaken}
    survey.label({path: species[path] for path in survey.next(6)})
    assert {own.path for own in survey.predict(survey.store.folder.root).guesses} == species.keys()


def test_plain_photos_are_read_once(project, monkeypatch):
    monkeypatch.setattr("fieldmark.app.embedding.subjects.describe_take", pytest.fail)
    project.index()
    project.train()
    assert not project.live.advice().model.sees_subjects
