import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

from fieldmark.app import Project
from fieldmark.app.demo import write_camera_sample, write_sample
from fieldmark.app.embedding.recipe import DEFAULT_BACKBONE
from fieldmark.engine.backbone.weights import load_pretrained, save_weights

pytest_plugins = ["driving"]

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if any(sys.platform in mark.args for mark in item.iter_markers("not_on")):
        pytest.skip("It needs what this system lacks")


@pytest.fixture(scope="session", autouse=True)
def own_user_state(tmp_path_factory):
    """Where projects that lie outside their folders are remembered."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def indexed_sample(tmp_path_factory):
    """Drawn moths, embedded once by the real backbone, and the species of each."""
    folder = tmp_path_factory.mktemp("sample") / "moths"
    truth = write_sample(folder, 180)
    with Project.open(folder) as project:
        project.index()
        project.train()
    return folder, truth


@pytest.fixture(scope="session")
def taught_sample(indexed_sample, tmp_path_factory):
    """The same, after 48 labels from a simulated expert."""
    folder = shutil.copytree(indexed_sample[0], tmp_path_factory.mktemp("taught") / "moths")
    with Project.open(folder) as project:
        for _ in range(3):
            project.label({path: indexed_sample[1][path] for path in project.next(16)})
            project.train()
    return folder


@pytest.fixture
def taught(taught_sample, tmp_path, monkeypatch):
    monkeypatch.setattr("fieldmark.app.quality.checks.lots", np.random.default_rng(0))
    with Project.open(shutil.copytree(taught_sample, tmp_path / "moths")) as project:
        yield project


@pytest.fixture
def truth(indexed_sample):
    return indexed_sample[1]


@pytest.fixture
def moths(indexed_sample, tmp_path):
    return Path(shutil.copytree(indexed_sample[0], tmp_path / "moths"))


@pytest.fixture
def project(moths):
    with Project.open(moths) as project:
        yield project


@pytest.fixture(scope="session")
def make_images():
    """Writes a small, distinct image at each path."""

    def make(folder, *paths):
        for number, path in enumerate(paths):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            noise = np.random.default_rng(number).integers(0, 256, (12, 16, 3), dtype=np.uint8)
            Image.fromarray(noise).save(folder / path)
        return folder

    return make


@pytest.fixture
def small(tmp_path, make_images):
    """A project that is scanned but not embedded."""
    paths = ("a.jpg", "a.png", "north/b.jpg", "south/b.jpg", "south/café.JPG")
    with Project.open(make_images(tmp_path / "photos", *paths)) as project:
        project.scan()
        yield project


@pytest.fixture(scope="session")
def fieldmark():
    """Runs the installed command."""

    def run(*arguments, **options):
        command = [Path(sys.executable).with_name("fieldmark"), *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=200, **options)

    return run


@pytest.fixture(scope="session")
def untuned_sample(indexed_sample, tmp_path_factory):
    """The moths, tiny and turned, 130 of them labelled, under a pretrained ResNet at 48 px."""
    folder = tmp_path_factory.mktemp("untuned") / "moths"
    folder.mkdir()
    for number, path in enumerate(indexed_sample[1]):
        moth = Image.open(indexed_sample[0] / path).resize((96, 96))
        moth.rotate(90 * number).save(folder / path, quality=95)
    weights = folder.with_name("resnet.safetensors")
    save_weights(load_pretrained("resnet18.a1_in1k", None).model.state_dict(), weights, side=48)
    with Project.open(folder) as project:
        project.use_backbone("resnet18.a1_in1k", weights)
        project.index()
        project.study()
        project.label(dict(list(indexed_sample[1].items())[:130]))
        project.train()
    return folder


@pytest.fixture(scope="session")
def tuned_sample(untuned_sample, tmp_path_factory):
    """The same after fine-tuning DINOv2, with the outcome and the progress that was told."""
    folder, told = shutil.copytree(untuned_sample, tmp_path_factory.mktemp("tuned") / "moths"), []
    with Project.open(folder) as project, pytest.MonkeyPatch.context() as quicker:
        quicker.setattr("fieldmark.engine.tuning.framing.TINY_SIDES", (70, 56))
        quicker.setattr("fieldmark.app.tuning.progress.SECONDS_TO_JUDGE_SPEED", 0)
        quicker.setattr("fieldmark.app.tuning.progress.TELL_EVERY_SECONDS", 0)
        outcome = project.finetune(backbone=DEFAULT_BACKBONE, steps=3, progress=told.append)
    return folder, outcome, told


@pytest.fixture
def untuned(untuned_sample, tmp_path):
    with Project.open(shutil.copytree(untuned_sample, tmp_path / "untuned")) as project:
        yield project


@pytest.fixture
def tuned(tuned_sample, tmp_path):
    with Project.open(shutil.copytree(tuned_sample[0], tmp_path / "tuned")) as project:
        yield project


@pytest.fixture(scope="session")
def camera_sample(tmp_path_factory):
    """Drawn camera-trap frames, embedded once, and the animals in each."""
    folder = tmp_path_factory.mktemp("camera") / "survey"
    animals = write_camera_sample(folder, 24)
    with Project.open(folder) as project:
        project.index()
    return folder, animals


@pytest.fixture
def survey(camera_sample, tmp_path, monkeypatch):
    monkeypatch.setattr("fieldmark.app.quality.checks.lots", np.random.default_rng(0))
    with Project.open(shutil.copytree(camera_sample[0], tmp_path / "survey")) as project:
        yield project
