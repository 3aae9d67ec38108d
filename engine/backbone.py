"""One pass of a frozen backbone, boiled down to what is cached for each image."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from timm.data import resolve_model_data_config
from torch import Tensor
from torch.nn import functional as F
from torchvision.transforms.v2 import functional as transforms

from fieldmark.engine.covariance import covariance, square_root, upper_triangle
from fieldmark.engine.weights import load_pretrained

COVARIANCE_CHANNELS = 64


class Features(NamedTuple):
    vectors: Tensor
    """[images, width]: the class token, or the pooled features of a model without one."""
    tokens: Tensor
    """[images, places, channels]: the last layer's local features."""


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


class Backbone:
    def __init__(self, name: str, weights: Path | None = None) -> None:
        model, self.side = load_pretrained(name, weights)
        self._device = best_device()
        self._model: Any = model.requires_grad_(False).to(self._device)
        self._colours = resolve_model_data_config(model)

    def pixels(self, image: Image.Image) -> Tensor:
        """The whole frame squashed to a square, since a crop could cut off a field mark."""
        square = image.resize((self.side, self.side), Image.Resampling.BICUBIC, reducing_gap=3)
        values = transforms.pil_to_tensor(square) / 255
        return transforms.normalize(values, self._colours["mean"], self._colours["std"])

    def features(self, pixels: Sequence[Tensor]) -> Features:
        local = self._model.forward_features(torch.stack(list(pixels)).to(self._device))
        vectors = self._model.forward_head(local, pre_logits=True)
        return Features(vectors.cpu(), self.as_tokens(local).cpu())

    def as_tokens(self, local: Tensor) -> Tensor:
        """Any layer's output as [images, places, channels]."""
        if local.ndim == 3:
            return local[:, getattr(self._model, "num_prefix_tokens", 0) :]
        is_channels_first = local.shape[2] == local.shape[3]
        return local.flatten(2).mT if is_channels_first else local.flatten(1, 2)

    def layer_at(self, depth: float) -> torch.nn.Module:
        """The block or stage that lies this share of the way through the model."""
        stages = self._model.feature_info
        return self._model.get_submodule(stages[int(depth * len(stages))]["module"])


def fit_projection(batches: Sequence[Features]) -> np.ndarray:
    """[channels, 64]: the directions in which tokens vary most within an image."""
    tokens = torch.cat([batch.tokens for batch in batches])
    spread = covariance((tokens - tokens.mean(1, keepdim=True)).flatten(0, 1)[None])[0]
    directions = torch.linalg.eigh(spread).eigenvectors
    return directions.flip(1)[:, :COVARIANCE_CHANNELS].contiguous().numpy()


def describe(features: Features, projection: np.ndarray) -> tuple[Tensor, Tensor]:
    """Each image's vector, and iSQRT-COV of its projected tokens."""
    roots = square_root(covariance(features.tokens @ torch.from_numpy(projection)))
    return features.vectors, F.normalize(upper_triangle(roots))
