"""What indexing needs of a backbone, whichever runtime runs it."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.descriptors import Descriptors

COVARIANCE_CHANNELS = 64
INPUT_SIZE = 224

Pixels = NDArray[np.uint8]


class Features(NamedTuple):
    """Arrays of the embedder's own kind."""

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


def as_pixels(image: Image.Image, side: int) -> Pixels:
    """The whole frame squashed to a square, since a crop could cut off a field mark."""
    return np.asarray(image.resize((side, side), Image.Resampling.BICUBIC, reducing_gap=3))


def fit_projection(tokens: Floats) -> Floats:
    """[channels, 64]: the directions in which tokens vary most within an image."""
    tokens = np.nan_to_num(tokens, posinf=0, neginf=0)
    rows = (tokens - tokens.mean(axis=1, keepdims=True)).reshape(-1, tokens.shape[2])
    directions = np.linalg.eigh(np.nan_to_num(rows.T @ rows)).eigenvectors
    return np.ascontiguousarray(directions[:, ::-1][:, :COVARIANCE_CHANNELS])
