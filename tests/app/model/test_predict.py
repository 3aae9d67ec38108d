import csv
import shutil

import numpy as np
import pytest
from PIL import Image

from fieldmark.assets.moths import specimens
from fieldmark.engine.learning.settings import Settings
from fieldmark.store.errors import InputError


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    """Moths that no project has, with their species; a picture of noise; and a broken file."""
    folder, truth = tmp_path_factory.mktemp("unseen"), {}
    (folder / "night two").mkdir()
    for number, (species, image) in enumerate(list(specimens(200))[180:]):
        truth[f"night two/{number}.png"] = species.name
        image.save(folder / f"night two/{number}.png")
    noise = np.random.default_rng(0).integers(0, 256, (200, 200, 3), dtype=np.uint8)
    Image.fromarray(noise).save(folder / "=noise.png")
    (folder / "broken.jpg").write_text("no image")
    return folder, truth


def test_unseen_images_get_guesses_and_strangers_a_flag(taught, unseen, fieldmark, tmp_path):
    (folder, truth), before = unseen, taught.status()
    done = fieldmark("predict", taught.store.folder.root, folder, tmp_path / "out.csv")
    assert done.returncode == 0 and "Skipped broken.jpg: not an image" in done.stdout
    with (tmp_path / "out.csv").open() as file:
        rows = {row["path"]: row for row in csv.DictReader(file)}
    stranger = rows.pop("'=noise.png")
    assert list(stranger) == ["path", "label", "source", "confidence", "maybe_new"]
    assert stranger["maybe_new"] == "true" and rows.keys() == truth.keys()
    assert sum(row["label"] == truth[path] for path, row in rows.items()) >= 17
    assert sum(row["maybe_new"] == "true" for row in rows.values()) <= 2
    assert all(
        r["source"] == "predicted" and 0 < float(r["confidence"]) <= 1 for r in rows.values()
    )
    assert taught.status() == before and not (folder / ".fieldmark").exists()


def test_the_projects_own_images_get_nearly_its_own_guesses(taught, tmp_path, monkeypatch):
    monkeypatch.setattr("fieldmark.app.model.predicting.AT_ONCE", 50)
    copy = shutil.copytree(taught.store.folder.root, tmp_path / "copy")
    guesses = {guess.path: guess.label for guess in taught.predict(copy).guesses}
    assert len(guesses) == 180
    assert np.mean([guesses[own.path] == own.label for own in taught.predictions()]) > 0.95


def test_it_is_the_published_model_that_predicts(taught, unseen):
    def confidences():
        return [guess.confidence for guess in taught.predict(unseen[0]).guesses]

    usual, version = confidences(), taught.status().model_version
    taught.train(Settings(head_share=1))
    assert confidences() != usual
    assert taught.status().model_version == version + 1


def test_bad_requests_name_their_cause_and_replace_nothing(small, unseen, tmp_path):
    (tmp_path / "taken.csv").write_text("mine")
    (tmp_path / "empty").mkdir()
    for folder, out, cause in [
        (unseen[0], "taken.csv", "already exists"),
        (unseen[0], "out.jpg", "End its name in .csv"),
        (tmp_path / "nowhere", "out.csv", "No folder"),
        (tmp_path / "empty", "out.csv", "No images in"),
        (unseen[0], "out.csv", "no labels"),
    ]:
        with pytest.raises(InputError, match=cause):
            small.predict(folder, tmp_path / out)
    assert (tmp_path / "taken.csv").read_text() == "mine" and not (tmp_path / "out.csv").exists()
