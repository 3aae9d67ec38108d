"""GPUs that fail. "cpu:0" stands in for one that works, and "meta" really raises."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from fieldmark.app.model import explaining
from fieldmark.engine.backbone import device, pytorch
from fieldmark.engine.backbone.device import Placement

STAND_IN, BROKEN = torch.device("cpu:0"), torch.device("meta")


@pytest.fixture(autouse=True)
def nothing_said_yet():
    device._say.cache_clear()


@pytest.mark.parametrize(("room", "said"), [(2, "batches of 2."), (0, "with the CPU.")])
def test_embedding_carries_on_when_memory_runs_out(monkeypatch, caplog, untuned_sample, room, said):
    def too_many(_, inputs):
        if len(inputs[0]) > room:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2 GiB.")

    model = ("resnet18.a1_in1k", untuned_sample.with_name("resnet.safetensors"))
    pixels = np.random.default_rng(0).integers(0, 256, (5, 48, 48, 3), dtype=np.uint8)
    monkeypatch.setattr(pytorch, "best_device", lambda: STAND_IN)
    embedder = pytorch.TorchEmbedder(*model)
    embedder._backbone.register_forward_pre_hook(too_many)
    found, plain = embedder.features(pixels), pytorch.Backbone(*model)(torch.tensor(pixels))
    torch.testing.assert_close(found.vectors.float(), plain.vectors, atol=0.05, rtol=0.05)
    assert caplog.messages[-1].endswith(said)


def test_retraining_and_explaining_carry_on_with_the_cpu(untuned, monkeypatch, caplog):
    path, label = next(iter(untuned.labels().items()))
    before = untuned.predictions(), untuned.saliency(path, label)
    monkeypatch.setattr("fieldmark.engine.learning.training.best_device", lambda: BROKEN)
    monkeypatch.setattr(explaining, "_placement", lambda: Placement(BROKEN))
    untuned.train()
    assert "The GPU (meta) failed" in caplog.text
    assert [p.label for p in untuned.predictions()] == [p.label for p in before[0]]
    assert untuned.saliency(path, label) == pytest.approx(before[1], abs=0.01)


def test_no_two_threads_use_the_gpu_at_once():
    inside = []

    def work(*_):
        inside.append(None)
        time.sleep(0.01)
        count = len(inside)
        inside.pop()
        return count

    with ThreadPoolExecutor(4) as threads:
        assert {*threads.map(lambda _: Placement(STAND_IN).run(work), range(8))} == {1}


def test_an_error_that_is_not_the_gpus_still_comes_out():
    with pytest.raises(RuntimeError, match="size"):
        Placement(STAND_IN, 8).run(lambda *_: torch.ones(2) + torch.ones(3))
