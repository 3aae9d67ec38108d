"""What indexing needs of a backbone, whichever runtime runs it."""

import re
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.descriptors import Descriptors

COVARIANCE_CHANNELS = 64
INPUT_SIZE = 224
# The models on which 8-bit weights are known to work.
COMPILED = re.compile(r"vit_(small|base|large)_patch14(_reg4)?_dinov2")

Pixels = NDArray[np.uint8]


class BackboneError(Exception):
    """The backbone cannot be loaded. The message says what to do."""


class Features(NamedTuple):
    """Arrays of the embedder's own kind, left on its device."""

    vectors: Any
    """[images, width]: the class token, or the pooled features of a model without one."""
    tokens: Any
    """[images, places, channels]: the last layer's local features."""

    def over_turns(self, turns: int) -> "Features":
        """From `turns` rows for each image to one: the mean vector, and every token."""
        (_, width), (_, places, channels) = self.vectors.shape, self.tokens.shape
        return Features(
            self.vectors.reshape(-1, turns, width).mean(1),
            self.tokens.reshape(-1, turns * places, channels),
        )


class Embedder(Protocol):
    side: int
    batch: int
    """How many images each call is best given. Calls may come from several threads."""

    def features(self, pixels: Pixels) -> Features:
        """From [images, side, side, 3]."""

    def describe(self, features: Features, projection: Floats) -> Descriptors: ...

    def as_numpy(self, values: Any) -> Floats: ...


def open_embedder(name: str, weights: Path | None, key: str) -> Embedder:
    """The fastest way that this computer has. `key` tells one set of weights from another."""
    if COMPILED.match(name) and not _has_gpu():
        from fieldmark.engine.backbone.compiled import CompiledEmbedder

        return CompiledEmbedder(name, weights, key)
    from fieldmark.engine.backbone.pytorch import TorchEmbedder

    return TorchEmbedder(name, weights)


def _has_gpu() -> bool:
    # Importing torch takes as long as embedding a hundred images.
    if sys.platform != "darwin" and not any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
        return False
    from fieldmark.engine.device import best_device

    return best_device().type != "cpu"


def as_pixels(image: Image.Image, side: int) -> Pixels:
    """The whole frame squashed to a square, since a crop could cut off a field mark."""
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3))


def fit_projection(tokens: Floats) -> Floats:
    """[channels, 64]: the directions in which tokens vary most within an image."""
    rows = (tokens - tokens.mean(axis=1, keepdims=True)).reshape(-1, tokens.shape[2])
    directions = np.linalg.eigh(rows.T @ rows).eigenvectors
    return np.ascontiguousarray(directions[:, ::-1][:, :COVARIANCE_CHANNELS])
