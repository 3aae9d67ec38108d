import os
import shutil
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image
from safetensors.torch import load_file

from fieldmark.app import FieldmarkError, Project
from fieldmark.app.embedding.recipe import DEFAULT_BACKBONE, Recipe
from fieldmark.app.simulation import blank_copy
from fieldmark.app.tuning import progress
from fieldmark.app.tuning.cores import core_paths
from fieldmark.app.tuning.shares import share_labels
from fieldmark.app.tuning.training_set import classes_to_teach, make_lesson
from fieldmark.app.tuning.trial import Trial
from fieldmark.app.tuning.versions import unfinished
from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.backbone.weights import load_pretrained
from fieldmark.engine.tuning.plans import PLANS
from fieldmark.store.errors import InputError

RESNET, LAPTOP = "resnet18.a1_in1k", ("adversarial", "laptop")


def right(project, truth):
    return sum(p.label == truth[p.path] for p in project.predictions() if p.source == "predicted")


@pytest.fixture(autouse=True)
def quicker(monkeypatch):
    monkeypatch.setattr("fieldmark.engine.tuning.framing.TINY_SIDES", (64, 48))


@pytest.fixture
def few(tmp_path, make_images):
    """Too few labels for a trial, which makes a run quick."""
    paths = [f"{number}.png" for number in range(12)]
    with Project.open(make_images(tmp_path / "few", *paths)) as project:
        project.use_backbone(RESNET)
        project.index()
        project.label({path: "ab"[number % 2] for number, path in enumerate(paths[:10])})
        yield project


def test_a_better_backbone_goes_live_and_no_label_is_touched(tuned, untuned, tuned_sample, truth):
    _, outcome, told = tuned_sample
    assert outcome.is_live and outcome.trial.right_after > outcome.trial.right_before
    assert (tuned.status().fine_tuned, tuned.status().backbone) == (True, DEFAULT_BACKBONE)
    assert tuned.live.advice().model.info.recipe == Recipe.of(tuned.store).key
    assert right(tuned, truth) > right(untuned, truth)
    assert tuned.store.state.decisions() == untuned.store.state.decisions()
    assert tuned.store.log.revision() == untuned.store.log.revision()
    shares = [now.share for now in told if now.stage != progress.SWITCHING]
    assert shares == sorted(shares) and shares[-1] > 0.5 and any(now.seconds_left for now in told)


def test_it_is_the_learning_that_wins(untuned, monkeypatch):
    """The same backbone at the same size, so that nothing else can."""
    monkeypatch.setattr("fieldmark.engine.tuning.framing.TINY_SIDES", (48, 48))
    plan = replace(PLANS[LAPTOP], may_turn=False)
    monkeypatch.setitem(PLANS, LAPTOP, replace(plan, feature_rate=0))
    assert not untuned.finetune(steps=1).is_live
    monkeypatch.setitem(PLANS, LAPTOP, plan)
    assert untuned.finetune(steps=30).is_live


def test_a_run_that_diverges_changes_nothing(untuned, monkeypatch):
    plan = replace(PLANS[LAPTOP], feature_rate=1e4)
    monkeypatch.setitem(PLANS, LAPTOP, plan)
    with pytest.raises(FieldmarkError, match=r"(?i)fine-tun"):
        untuned.finetune(steps=2)
    assert (untuned.status().fine_tuned, untuned.status().embedded) == (False, 180)


def test_the_checkpoint_is_a_backbone_that_knows_how_to_see_the_images(tuned, tuned_sample):
    model, side, _, turns = load_pretrained(DEFAULT_BACKBONE, tuned_sample[1].checkpoint)
    original = load_pretrained(DEFAULT_BACKBONE, None)[0]
    assert (side, turns) == (70, 4)
    assert not model.blocks[0].attn.qkv.weight.equal(original.blocks[0].attn.qkv.weight)
    path, label = next(iter(tuned.labels().items()))
    assert tuned.saliency(path, label).shape == (5, 5)


def test_labels_that_were_doubtful_before_stay_so_until_settled(tuned, untuned):
    before = untuned.suspect_labels()
    assert before and {s.path for s in before} <= {s.path for s in tuned.suspect_labels()}
    tuned.editor().confirm({before[0].path: before[0].label})
    assert before[0].path not in {s.path for s in tuned.suspect_labels()}


def test_duplicates_are_found_as_before_also_among_new_images(tuned, untuned):
    for project in (tuned, untuned):
        original = project.store.folder.root / "drawn-moth-001.jpg"
        Image.open(original).save(original.with_name("copy.png"))
        project.index()
    assert tuned.duplicates() == untuned.duplicates()
    assert any("copy.png" in group for group in tuned.duplicates())


def test_one_step_goes_back(tuned, untuned, fieldmark):
    tuned.undo_finetune()
    assert not tuned.status().fine_tuned
    assert tuned.predictions() == untuned.predictions()
    again = fieldmark("finetune", tuned.store.folder.root, "--undo")
    assert (again.returncode, again.stderr) == (
        1,
        "Error: This project's model is not a fine-tuned one.\n",
    )


def test_starting_again_with_the_same_weights_keeps_the_tuning(tuned, tmp_path):
    live = Recipe.of(tuned.store)
    moved = shutil.copy(live.earlier.weights, tmp_path / "moved.safetensors")
    for options in (
        {"weights": moved},
        {"name": RESNET, "weights": moved},
        {"name": live.backbone},
    ):
        tuned.use_backbone(**options)
        assert Recipe.of(tuned.store).key == live.key
    assert Recipe.of(tuned.store).earlier.weights == str(moved)
    tuned.use_backbone(RESNET)
    assert not tuned.status().fine_tuned


def test_labels_alone_are_enough_to_go_on_with(tuned, untuned):
    assert Path(Recipe.of(tuned.store).weights).is_relative_to(tuned.store.directory)
    shutil.rmtree(tuned.store.directory / "fine-tuned")
    tuned.index()
    assert tuned.predictions() == untuned.predictions()


def test_a_worse_backbone_changes_nothing_and_leaves_only_its_weights(tuned, monkeypatch):
    monkeypatch.setitem(PLANS, LAPTOP, replace(PLANS[LAPTOP], may_turn=False))
    before, live = tuned.predictions(), Recipe.of(tuned.store)
    shutil.copy(live.weights, Path(live.weights).with_name(f"{RESNET}-{0:012}.safetensors"))
    outcome = tuned.finetune(steps=1)
    assert outcome.trial.right_after < outcome.trial.right_before and not outcome.is_live
    assert (tuned.predictions(), Recipe.of(tuned.store)) == (before, live)
    assert not tuned.store.cache.embedded_hashes(Recipe.chosen(RESNET, outcome.checkpoint).key)
    assert {key.removesuffix("/views") for key in tuned.store.cache.recipes()} == {
        live.key,
        live.earlier.key,
    }
    assert {*outcome.checkpoint.parent.iterdir()} == {outcome.checkpoint, Path(live.weights)}


def test_a_tie_or_luck_does_not_win():
    assert Trial(100, 70, 73, 0.4, 0.35).is_won
    assert not Trial(100, 70, 70, 0.4, 0.35).is_won and not Trial(100, 70, 73, 0.4, 0.45).is_won


def test_held_out_labels_reach_neither_the_lesson_nor_its_guesses(untuned):
    def lesson():
        shares = share_labels(untuned.store, validates=True)
        plan, paths = PLANS[LAPTOP], core_paths(untuned.store)
        return make_lesson(untuned.store, plan, paths, shares, classes_to_teach(shares))

    before, shares = lesson(), share_labels(untuned.store, validates=True)
    other = next(iter(shares.teaching.values()))
    untuned.label(dict.fromkeys([*shares.held_out, *shares.validation], other))
    after = lesson()
    assert (before.tests != UNLABELLED).sum() == len(shares.held_out) > 20
    assert (before.tests != after.tests).any()
    assert (before.labels == after.labels).all() and (before.guesses == after.guesses).all()


def test_a_simulation_and_an_export_know_of_the_tuning(tuned, tmp_path):
    with blank_copy(tuned) as copy:
        assert (copy.status().backbone, copy.status().embedded) == (RESNET, 180)
    tuned.export(tmp_path / "labels.csv", embeddings=True)
    assert (
        "fine-tuned on this project's labels" in (tmp_path / "labels.csv.data-card.txt").read_text()
    )


def test_it_is_cancelled_and_goes_on_with_newer_labels(few, monkeypatch):
    monkeypatch.setattr(progress, "TELL_EVERY_SECONDS", 0)

    def cancel_while_learning(now):
        if now.stage == progress.LEARNING:
            assert progress.current(few.store)["stage"] == progress.LEARNING
            with pytest.raises(FieldmarkError, match="busy with fine-tuning"):
                few.finetune()
            few.store.jobs.cancel("fine-tuning")

    with pytest.raises(progress.TuningCancelledError):
        few.finetune(steps=3, progress=cancel_while_learning)
    assert progress.current(few.store) == {"remarks": [progress.STOPPED]}
    few.label({"10.png": "a", "11.png": "new"})
    outcome = few.finetune(steps=3)
    assert (outcome.resumed_at, outcome.trial, outcome.is_live) == (2, None, False)
    assert "about 100 in all" in outcome.remarks()[0] and outcome.checkpoint.exists()


def test_a_damaged_checkpoint_is_started_over_and_another_methods_is_left(few):
    start = Recipe.of(few.store)
    own, other = (unfinished(few.store, start, PLANS[m, "laptop"]) for m in ("adversarial", "paws"))
    own.parent.mkdir()
    for file in (own, other):
        file.write_bytes(b"\0" * 99)
    assert few.finetune(steps=1).resumed_at == 0
    assert (own.exists(), other.exists()) == (False, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "no method 'magic'"),
        ({"steps": 0}, "at least one step"),
        ({"lambdas": [float("nan")]}, "number from 0 up"),
        ({"method": "paws", "lambdas": [1]}, "Only the adversarial"),
        ({"weights": "missing.safetensors"}, "No weights file"),
        ({}, "no labels"),
    ],
)
def test_bad_requests_name_their_cause(small, options, cause):
    with pytest.raises(InputError, match=cause):
        small.finetune(**options)


def test_one_class_is_not_enough(few):
    few.label(dict.fromkeys(few.labels(), "a"))
    with pytest.raises(InputError, match="two or more classes"):
        few.finetune()


@pytest.mark.not_on("win32")
def test_two_processes_share_their_gradients(few, monkeypatch):
    monkeypatch.undo()
    alone = load_file(few.finetune(steps=1).checkpoint)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    programs = Path(sys.executable).parent
    launch = f"--nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port} --no-python".split()
    job = [programs / "fieldmark", "finetune", few.store.folder.root, "--steps", "1"]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(
        [programs / "torchrun", *launch, *job],
        capture_output=True,
        text=True,
        timeout=200,
        env=os.environ | loopback,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count(".safetensors") == 1
    together, name = load_file(done.stdout.splitlines()[-1]), "layer4.1.conv2.weight"
    start = load_pretrained(RESNET, None)[0].state_dict()[name]
    # The first process saw the same batch as the lone one, so the difference is the second's.
    assert (together[name] - alone[name]).norm() > 0.2 * (alone[name] - start).norm() > 0
