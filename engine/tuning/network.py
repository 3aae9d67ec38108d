"""The backbone with what a plan trains on top of it."""

from collections.abc import Iterable, Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from fieldmark.engine.backbone.device import GPU_LOCK
from fieldmark.engine.backbone.embedder import Features
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.learning.adversarial import Prototypes
from fieldmark.engine.tuning.low_rank import adapters_for
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.poolings import POOLINGS

# A larger batch is run twice, in parts of this size, so that it fits a laptop's memory.
AT_ONCE = 32


class Network(nn.Module):
    def __init__(self, backbone: Backbone, plan: Plan, classes: int) -> None:
        super().__init__()
        self.at_once = AT_ONCE
        vectors, tokens = backbone(torch.zeros(1, *[backbone.side] * 2, 3))
        self.backbone = backbone.requires_grad_(not plan.rank)
        self._adapters = adapters_for(backbone.model, plan.rank) if plan.rank else []
        self.adapters = nn.ModuleList(self._adapters)
        self.pooling = POOLINGS[plan.pooling](vectors.shape[1], tokens.shape[2])
        width = self.pooling.width
        self.projection = _projection_head(width) if plan.method == "paws" else nn.Identity()
        self.prototypes = Prototypes(classes, width)

    def train(self, mode: bool = True) -> "Network":
        super().train(mode)
        # Frozen weights need the batch statistics that they were trained with.
        self.backbone.train(mode and not self._adapters)
        return self

    @property
    def device(self) -> torch.device:
        return self.backbone.mean.device

    @property
    def is_mixed_precision(self) -> bool:
        return self.device.type != "cpu"

    def features(self, pixels: Tensor) -> Features:
        # Only the backbone: the covariance's root needs full precision.
        with torch.autocast(self.device.type, torch.float16, enabled=self.is_mixed_precision):
            return Features(*(part.float() for part in self.backbone(pixels.to(self.device))))

    def describe(self, pixels: Tensor) -> Tensor:
        return self.pooling.describe(self.features(pixels))

    def place(self, described: Tensor) -> Tensor:
        return F.normalize(self.projection(self.pooling(described)))

    def forward(self, *groups: Tensor) -> Tensor:
        """Unit vectors, end to end, for groups of [images, side, side, 3] bytes."""
        if len(groups) == 1 and len(groups[0]) <= self.at_once:
            return self.place(self.describe(groups[0]))
        parts = (part for group in groups for part in group.chunk(-(-len(group) // self.at_once)))
        return self.place(
            torch.cat([checkpoint(self.describe, part, use_reentrant=False) for part in parts])
        )

    def parameter_groups(self) -> tuple[list[Tensor], list[Tensor]]:
        """Those of the features, and those of the head."""
        return (
            _trained([self.backbone, self.adapters, self.pooling]),
            _trained([self.projection, self.prototypes]),
        )

    def learnt(self) -> dict[str, Tensor]:
        """A copy of all that training changes."""
        return {
            name: values.to("cpu", copy=True).contiguous()
            for name, values in self.state_dict().items()
            if not (self._adapters and name.startswith("backbone."))
        }

    def restore(self, learnt: Mapping[str, Tensor]) -> None:
        self.load_state_dict({**self.state_dict(), **learnt})

    def finished_weights(self) -> dict[str, Tensor]:
        """The backbone's, by timm's names. Training cannot go on after this."""
        with GPU_LOCK:
            for adapter in self._adapters:
                adapter.merge()
            weights = self.backbone.model.state_dict().items()
            return {name: values.cpu().contiguous() for name, values in weights}


def _projection_head(width: int) -> nn.Module:
    def hidden() -> list[nn.Module]:
        return [nn.Linear(width, width), nn.BatchNorm1d(width), nn.ReLU()]

    return nn.Sequential(*hidden(), *hidden(), nn.Linear(width, width))


def _trained(modules: Iterable[nn.Module]) -> list[Tensor]:
    return [p for module in modules for p in module.parameters() if p.requires_grad]
