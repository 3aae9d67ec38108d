"""The fast ways of running the backbone, against the plain one."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from fieldmark.app.embedding.batches import load_embedder
from fieldmark.app.embedding.recipe import DEFAULT_BACKBONE, Recipe
from fieldmark.assets.moths import specimens
from fieldmark.engine.backbone.compiling import _in_eight_bits
from fieldmark.engine.backbone.embedder import as_pixels
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.backbone.rotated import RotatedBackbone


@pytest.fixture(scope="module")
def pixels():
    return np.stack([as_pixels(image, 224) for _, image in specimens(6)])


@pytest.fixture(scope="module")
def plain(pixels):
    return Backbone(DEFAULT_BACKBONE, None)(torch.tensor(pixels))


def test_the_rotation_changes_nothing(pixels, plain):
    rotated = RotatedBackbone(Backbone(DEFAULT_BACKBONE, None))
    for block in rotated.backbone.model.blocks:
        block.mlp.act = torch.nn.GELU()
    vectors, tokens = rotated(torch.tensor(pixels[:1]))
    assert torch.allclose(vectors, plain.vectors[:1], atol=2e-3)
    assert (tokens - plain.tokens[:1]).abs().mean() < 1e-3


def test_the_default_is_close_to_plain_pytorch_and_ignores_its_batch(pixels, plain):
    embedder, expected = load_embedder(Recipe()), plain.vectors.numpy()
    vectors = embedder.as_numpy(embedder.features(pixels).vectors)
    assert np.square(vectors - expected).sum() < 0.04 * np.square(expected - expected.mean(0)).sum()
    alone = embedder.as_numpy(embedder.features(pixels[3:4]).vectors)
    assert alone[0] == pytest.approx(vectors[3], abs=0.05)


def test_eight_bit_weights_cannot_overflow_in_pairs():
    weights = np.random.default_rng(0).normal(size=(384, 500)).astype(np.float32)
    whole, scales = _in_eight_bits(weights)
    assert 255 * np.abs(whole[0::2].astype(int) + whole[1::2]).max() < 2**15
    assert np.abs(whole * scales - weights).max() < 0.03


@pytest.mark.skipif(torch.accelerator.is_available(), reason="a GPU is driven through PyTorch")
def test_indexing_on_the_cpu_does_not_load_pytorch(small):
    load_embedder(Recipe())
    program = (
        "import sys; from fieldmark.app import Project; project = Project.open(sys.argv[1]);"
        "project.index(); print(project.status().embedded, 'torch' in sys.modules)"
    )
    command = [sys.executable, "-c", program, small.store.folder.root]
    assert subprocess.check_output(command, text=True) == "5 False\n"
