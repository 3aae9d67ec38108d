"""Fine-tuning's parts, on a real ResNet-18 at a small size."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader

from fieldmark.app.tuning.training_set import PictureFiles
from fieldmark.engine.arrays import UNLABELLED
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.learning import paws_loss
from fieldmark.engine.tuning import evaluation
from fieldmark.engine.tuning import run as run_module
from fieldmark.engine.tuning.checkpoints import Checkpoint
from fieldmark.engine.tuning.framing import choose_framing
from fieldmark.engine.tuning.low_rank import adapters_for
from fieldmark.engine.tuning.network import Network
from fieldmark.engine.tuning.objectives import Batches
from fieldmark.engine.tuning.pictures import Framing, Pictures
from fieldmark.engine.tuning.plans import PLANS
from fieldmark.engine.tuning.run import Run
from fieldmark.engine.tuning.team import Team
from fieldmark.engine.tuning.training_set import Lesson
from fieldmark.store.images.folder import ImageFolder
from fieldmark.store.records import ImageFile

LAPTOP = PLANS["adversarial", "laptop"]
TRUTH = np.arange(48) % 3


def stripes(row, at_least):
    """The class is the stripes' colour. Their direction and width say nothing."""
    random = np.random.default_rng(row)
    angle, (y, x) = random.uniform(0, 2 * np.pi), np.mgrid[:64, :64]
    wave = np.sin((x * np.cos(angle) + y * np.sin(angle)) / random.uniform(1.5, 4))
    pixels = (
        100 + 60 * wave[..., None] + 40 * np.eye(3)[TRUTH[row]] + random.normal(0, 9, (64, 64, 3))
    )
    return Image.fromarray(pixels.clip(0, 255).astype("u1"))


def only(start, stop):
    return np.where((start <= np.arange(48)) & (np.arange(48) < stop), TRUTH, UNLABELLED)


LESSON = Lesson(
    stripes, 3, only(0, 18), only(18, 24), only(24, 48), 0.2 + 0.4 * np.eye(3, dtype="f4")[TRUTH]
)


def resnet():
    return Backbone("resnet18.a1_in1k", None, any_side=True)


def small(plan, steps, **changes):
    then = plan.then and small(plan.then, steps)
    sizes = {"side": 48, "labelled": 6, "unlabelled": min(plan.unlabelled, 4), "may_turn": False}
    return replace(
        plan.lasting(steps), **sizes | {"lambdas": plan.lambdas[:1], "then": then} | changes
    )


def started(plan, checkpoint=None):
    run = Run(resnet(), plan, LESSON, checkpoint or Checkpoint([]), Team())
    list(run.prepare())
    return run


@given(st.integers(0, 99), st.integers(1, 5), st.sampled_from([1, 3]), st.sampled_from([1, 2]))
def test_merged_adapters_compute_the_same(seed, rank, kernel, stride):
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Conv2d(4, 5, kernel, stride, kernel // 2), nn.Linear(8 // stride, 6))
    inputs = torch.randn(2, 4, 8, 8)
    plain, adapters = model(inputs), adapters_for(model.requires_grad_(False), rank)
    torch.testing.assert_close(model(inputs), plain)
    for adapter in adapters:
        nn.init.normal_(adapter.up, std=0.1)
    adapted = model(inputs)
    for adapter in adapters:
        adapter.merge()
    assert len(adapters) == 2 and not torch.allclose(adapted, plain)
    torch.testing.assert_close(model(inputs), adapted)


@pytest.mark.parametrize("name", PLANS)
def test_every_plan_changes_the_first_layers_and_is_scored(name):
    run, before = started(small(PLANS[name], 2)), resnet().model.state_dict()
    list(run.train())
    after = run.network.finished_weights()
    assert all(values.isfinite().all() for values in after.values())
    assert not torch.equal(after["layer1.0.conv1.weight"], before["layer1.0.conv1.weight"])
    assert ("soft neighbours, top 1" in run.at.scores) == (name[0] == "paws")
    assert run.at.scores["classifier, top 1"] > 1 / 3 and run.steps_done == run.steps


def test_top_five_counts_a_label_in_fifth_place_and_not_one_in_sixth():
    scores = -torch.arange(8.0).expand(4, 8)
    found = evaluation._score(scores, torch.tensor([0, 4, 5, 7]))
    assert (found.top_1, found.top_5) == (0.25, 0.5)


def test_training_improves_on_the_starting_prototypes():
    def accuracy(steps):
        run = started(small(LAPTOP, steps, labelled=12, uses_guesses=False, colour=0))
        list(run.train())
        return run.at.scores["classifier, top 1"]

    assert accuracy(20) > accuracy(1) + 0.1


@pytest.mark.parametrize("name", [("adversarial", "laptop"), ("paws", "paper")])
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(name, tmp_path):
    plan = small(PLANS[name], 3)
    whole = started(plan)
    for _ in whole.train():
        if whole.steps_done == 2:
            whole.checkpoint().save(tmp_path / "run.safetensors")
    resumed = started(plan, Checkpoint.load(tmp_path / "run.safetensors"))
    assert resumed.steps_done == 2
    list(resumed.train())
    torch.testing.assert_close(resumed.network.learnt(), whole.network.learnt(), rtol=0, atol=0)


def test_loaders_that_spawn_and_a_gpu_that_fails_change_no_result(monkeypatch, tmp_path, caplog):
    files = [tmp_path / f"{row}.png" for row in range(48)]
    for row, file in enumerate(files):
        stripes(row, 0).save(file)
    plan, whole = small(LAPTOP, 3), started(small(LAPTOP, 3))
    list(whole.train())

    def spawning(*arguments, num_workers, **options):
        context = "spawn" if num_workers else None
        return DataLoader(
            *arguments, num_workers=min(num_workers, 1), multiprocessing_context=context, **options
        )

    def lost(*_):
        raise RuntimeError("CUDA error: unspecified launch failure")

    monkeypatch.setattr(run_module, "DataLoader", spawning)
    # PyTorch computes there as on the CPU, but it is another device.
    team = Team(device=torch.device("cpu:0"))
    pictures = PictureFiles(
        ImageFolder(tmp_path), [ImageFile(f.name, f.name.encode(), 0) for f in files]
    )
    run = Run(resnet(), plan, LESSON._replace(picture=pictures), Checkpoint([]), team)
    list(run.prepare())
    steps = run.train()
    next(steps)
    assert not caplog.text
    run.checkpoint()
    next(steps)
    run.network.register_forward_pre_hook(lost)
    assert len(list(steps)) == 2 and "Carrying on with the CPU" in caplog.text
    torch.testing.assert_close(run.network.learnt(), whole.network.learnt())


def test_the_search_stops_early_and_keeps_the_best_of_all_checks(monkeypatch):
    monkeypatch.setattr(run_module, "FEWEST_STEPS_BETWEEN_CHECKS", 1)
    monkeypatch.setattr(run_module, "PATIENCE", 2)
    # Each lambda peaks and then fails twice. The last score is for the lesson's tests.
    scores = iter([0.5, 0.6, 0.4, 0.4, 0.3, 0.9, 0.8, 0.7, 1])
    monkeypatch.setattr(
        evaluation, "by_prototypes", lambda *_: evaluation.Score(next(scores), 0, 1)
    )
    run = started(small(LAPTOP, 10, lambdas=(0.05, 1)))
    after_each_step = [run.network.learnt() for _ in run.train()]
    assert (len(after_each_step), run.at.chosen_lambda) == (8, 1)
    torch.testing.assert_close(run.network.learnt(), after_each_step[5], rtol=0, atol=0)
    assert not after_each_step[5]["adapters.0.up"].equal(after_each_step[7]["adapters.0.up"])


def test_paws_gets_two_large_and_six_small_crops_and_balanced_supports():
    lesson = LESSON._replace(labels=np.where(TRUTH == 0, 0, only(0, 3)))
    plan = small(PLANS["paws", "paper"], 1)
    large, little, labels = Batches(plan, lesson, Pictures(lesson, Framing(64, 64, 48)))[0]
    assert (large.shape, little.shape) == ((6 + 2 * 4, 64, 64, 3), (6 * 4, 48, 48, 3))
    assert labels.bincount().tolist() == [2, 2, 2] and not torch.equal(large[6], large[10])


def test_small_crops_learn_from_the_large_ones_and_teach_nothing():
    views = [torch.randn(5, 3, generator=torch.manual_seed(n)).softmax(1) for n in range(3)]
    views = [view.requires_grad_() for view in views]
    shares = paws_loss.sharpen(torch.cat(views)).mean(0).detach()
    first, _, little = torch.autograd.grad(paws_loss.paws_loss(views, shares), views)
    sharp = [paws_loss.sharpen(view) for view in views]
    torch.testing.assert_close(first, -sharp[1] / views[0] / 15)
    torch.testing.assert_close(little, -(sharp[0] + sharp[1]) / 2 / views[2] / 15)


@given(st.integers(1, 9), st.integers(0, 5))
def test_each_pass_shows_every_label_once(size, seed):
    lesson = LESSON._replace(classes=18, labels=np.where(only(0, 18) < 0, -1, np.arange(48)))
    plan = small(LAPTOP, 1, labelled=size, unlabelled=0, seed=seed)
    batches = Batches(plan, lesson._replace(guesses=None), Pictures(lesson, Framing(16, 16, 16)))
    shown = torch.cat([batches[number][1] for number in range(-(-18 // size))])[:18]
    assert sorted(shown.argmax(1).tolist()) == list(range(18))


def test_only_images_with_no_right_way_up_are_turned():
    def on_a_horizon(row, at_least):
        image = stripes(row, at_least).resize((300, 300))
        image.paste("skyblue", (0, 0, 300, 150))
        return image

    network = Network(resnet(), LAPTOP, 3).eval()
    assert choose_framing(network, LAPTOP, LESSON) == (144, 128, 48, True)
    upright = choose_framing(network, LAPTOP, LESSON._replace(picture=on_a_horizon))
    assert (upright.side, upright.turns) == (224, False)


def test_a_large_batch_in_parts_has_the_same_gradient():
    network = started(small(LAPTOP, 1)).network.eval()
    pixels = next(Pictures(LESSON, Framing(48, 48, 48)).whole(np.arange(6)))

    def gradient():
        return torch.autograd.grad(network(pixels)[:, 0].sum(), network.adapters[0].up)[0]

    at_once = gradient()
    network.at_once = 2
    assert at_once.any()
    torch.testing.assert_close(gradient(), at_once, rtol=0.01, atol=1e-3)
