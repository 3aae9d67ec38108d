import os
import shutil

import numpy as np
import pytest
import timm
from safetensors.torch import save_file

from fieldmark.app import FieldmarkError, Project
from fieldmark.app.demo import write_sample
from fieldmark.app.embedding.batches import load_embedder
from fieldmark.app.embedding.recipe import Recipe


def test_indexing_is_shuffled_and_resumes(tmp_path):
    write_sample(tmp_path / "moths", 120)

    def interrupt(done, total):
        if done >= 100:
            raise KeyboardInterrupt

    with Project.open(tmp_path / "moths") as project:
        with pytest.raises(KeyboardInterrupt):
            project.index(interrupt)
        early = project.next(200)
        assert 100 <= len(early) < 120
        assert sorted(early) != project.store.cache.readable_items()[: len(early)]
    totals = set()
    with Project.open(tmp_path / "moths") as project:
        project.index(lambda done, total: totals.add(total))
        assert totals == {120 - len(early)}
        assert len(project.next(200)) == 120


def test_only_new_content_is_embedded(project, moths, make_images):
    def stored():
        return project.store.cache._db.value("SELECT count(*) FROM embeddings")

    before = stored()
    (moths / "drawn-moth-001.jpg").rename(moths / "renamed.jpg")
    shutil.copy(moths / "renamed.jpg", moths / "twin.jpg")
    make_images(moths, "new.png")
    (moths / "empty.jpg").touch()
    project.index()
    assert stored() == before + 1
    assert project.skipped_files() == {"empty.jpg": "the file is empty"}
    assert project.status().embedded == project.status().images == 182
    revision = project.store.cache.pool_revision()
    project.index()
    assert project.store.cache.pool_revision() == revision
    assert {"renamed.jpg", "twin.jpg", "new.png"} <= set(project.next(200))


def test_another_backbone_from_local_weights_keeps_the_labels(small, tmp_path):
    save_file(
        timm.create_model("resnet18.a1_in1k", pretrained=True).state_dict(),
        tmp_path / "w.safetensors",
    )
    small.index()
    small.label({"a.jpg": "X", "a.png": "Y"})
    small.train()
    for name, weights in (("no_such_model", None), ("resnet50", tmp_path / "w.safetensors")):
        with pytest.raises(FieldmarkError, match=name):
            small.use_backbone(name, weights)
        assert Recipe.of(small.store) == Recipe()
    small.use_backbone("resnet18", tmp_path / "w.safetensors")
    assert small.status().embedded == 0
    small.label({"south/b.jpg": "Z"})
    assert small.live.advice().model.info.recipe == Recipe().key
    assert "Z" in [suggestion.label for suggestion in small.suggestions("north/b.jpg")]
    small.editor().undo()
    small.index()
    small.train()
    assert [p.source for p in small.predictions()] == ["expert"] * 2 + ["predicted"] * 3
    assert small.saliency("north/b.jpg", "X").shape == (7, 7)
    assert small.store.cache.recipes() == {Recipe.of(small.store).key}


def test_no_model_and_no_network_says_what_to_do(small, fieldmark, tmp_path):
    offline = os.environ | {
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
        "HF_HUB_OFFLINE": "1",
    }
    result = fieldmark("index", small.store.folder.root, env=offline)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "--weights" in line
    assert small.status().embedded == 0


def test_an_embedding_that_is_not_a_number_costs_one_image(taught, truth, make_images, monkeypatch):
    cache, spoilt = taught.store.cache, next(iter(taught.labels()))
    nan = np.full(len(cache.embeddings([1])) // 2, np.nan, np.float16).tobytes()
    cache._db.run("UPDATE embeddings SET data = ? WHERE hash = ?", nan, cache.file(spoilt).hash)
    with Project.open(taught.store.folder.root) as project:
        project.train()
        assert list(project.skipped_files()) == [spoilt]
        assert np.mean([p.label == truth[p.path] for p in project.predictions()]) > 0.85
        project.index()
        assert project.skipped_files() == {}

        embedder = load_embedder(Recipe())
        real = embedder.describe
        monkeypatch.setattr(embedder, "describe", lambda *given: [d * np.inf for d in real(*given)])
        make_images(project.store.folder.root, "new.png")
        project.index(), project.train()
        assert "not numbers" in project.skipped_files()["new.png"]


def test_a_single_image_is_enough(tmp_path, make_images):
    with Project.open(make_images(tmp_path, "only.png")) as project:
        project.index()
        assert project.next(5) == ["only.png"]
        project.label({"only.png": "X"})
        project.train()
        assert project.next(5) == []
