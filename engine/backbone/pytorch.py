"""One pass of a backbone in PyTorch, boiled down to what is cached for each image."""

import threading
from functools import partial
from pathlib import Path
from typing import Any

import torch
from timm.data import resolve_model_data_config
from torch import Tensor, nn

from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.covariance import pooled_covariance
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.backbone.device import CPU, Placement, best_device
from fieldmark.engine.backbone.embedder import Features, Pixels
from fieldmark.engine.backbone.weights import load_pretrained

CPU_BATCH = 8
GPU_BATCH = 64


class Backbone(nn.Module):
    """From [images, side, side, 3] bytes to features."""

    mean: Tensor
    spread: Tensor

    def __init__(self, name: str, weights: Path | None, *, any_side: bool = False) -> None:
        """With `any_side`, for training, it takes each `fitting` side and turns nothing."""
        super().__init__()
        model, self.side, self._is_rigid, turns = load_pretrained(name, weights, any_side=any_side)
        self.turns = 1 if any_side else turns
        self.model: Any = model.requires_grad_(False)
        colours = resolve_model_data_config(model)
        self.register_buffer("mean", 255 * torch.tensor(colours["mean"])[:, None, None])
        self.register_buffer("spread", 255 * torch.tensor(colours["std"])[:, None, None])

    def fitting(self, side: float) -> int:
        """The nearest side that the model can read."""
        if self._is_rigid:
            return self.side
        patch = getattr(getattr(self.model, "patch_embed", None), "patch_size", (16,))[0]
        # A covariance needs several places, also in a ResNet's last layer.
        return patch * max(round(side / patch), 3)

    def normalised(self, pixels: Tensor) -> Tensor:
        return (pixels.permute(0, 3, 1, 2).float() - self.mean) / self.spread

    def forward(self, pixels: Tensor) -> Features:
        turned = torch.stack([pixels.rot90(turn, (1, 2)) for turn in range(self.turns)], 1)
        local = self.model.forward_features(self.normalised(turned.flatten(0, 1)))
        vectors = self.model.forward_head(local, pre_logits=True)
        return Features(vectors, self.as_tokens(local)).over_turns(self.turns)

    def as_tokens(self, local: Tensor) -> Tensor:
        """Any layer's output as [images, places, channels]."""
        if local.ndim == 3:
            return local[:, getattr(self.model, "num_prefix_tokens", 0) :]
        is_channels_first = local.shape[2] == local.shape[3]
        return local.flatten(2).mT if is_channels_first else local.flatten(1, 2)

    def layer_at(self, depth: float) -> nn.Module:
        """The block or stage that lies this share of the way through the model."""
        stages = self.model.feature_info
        return self.model.get_submodule(stages[int(depth * len(stages))]["module"])


class CovariancePooling(nn.Module):
    """iSQRT-COV of each image's projected tokens."""

    def forward(self, tokens: Tensor, projection: Tensor) -> Tensor:
        return pooled_covariance(tokens.float() @ projection)


class TorchEmbedder:
    """On a GPU in half precision, and on the CPU for models that are not compiled."""

    def __init__(self, name: str, weights: Path | None) -> None:
        self._load = partial(Backbone, name, weights)
        self._backbone, self._lies_on = self._load(), CPU
        self._one_at_a_time = threading.Lock()
        self.side = self._backbone.side
        self.batch = CPU_BATCH if (device := best_device()) == CPU else GPU_BATCH
        self._placement = Placement(device, self.batch)

    def features(self, pixels: Pixels) -> Features:
        with self._one_at_a_time, torch.no_grad():
            return self._placement.run(partial(self._features, torch.from_numpy(pixels)))

    def _features(self, images: Tensor, device: torch.device, batch: int) -> Features:
        if device != self._lies_on:
            # Nothing can be fetched back from a GPU that has failed.
            self._backbone = self._load() if device == CPU else self._backbone.to(device)
            self._lies_on = device
        count, parts = len(images), []
        if device == CPU:
            batch = CPU_BATCH
        else:
            # Every batch has one size, so that the same kernels round each image the same way.
            images = images[torch.arange(count + -count % batch) % count]
        with torch.autocast(device.type, torch.float16, enabled=device != CPU):
            for part in images.split(batch):
                parts.append([own.cpu() for own in self._backbone(part.to(device))])
        return Features(*(torch.cat(own)[:count] for own in zip(*parts, strict=True)))

    def describe(self, features: Features, projection: Floats) -> Descriptors:
        pooled = CovariancePooling()(features.tokens, torch.from_numpy(projection))
        return Descriptors(self.as_numpy(features.vectors), self.as_numpy(pooled))

    def as_numpy(self, values: Tensor) -> Floats:
        return values.float().numpy()
