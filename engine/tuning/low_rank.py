"""Low-rank adapters (Hu et al. 2021): small trained changes to frozen layers."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# In proportion to each layer's own weights, so that one learning rate serves all.
REACH = 10


class LowRank(nn.Module):
    def __init__(self, layer: nn.Linear | nn.Conv2d, rank: int) -> None:
        super().__init__()
        outputs, *inputs = layer.weight.shape
        self.down = nn.Parameter(torch.randn(rank, *inputs) / layer.weight[0].numel() ** 0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))
        self._scale = REACH * float(layer.weight.std())
        self._weight = partial(getattr, layer, "weight")
        self._hook = layer.register_forward_hook(self._add_change)

    def _add_change(self, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        up = self._scale * self.up
        if isinstance(layer, nn.Conv2d):
            narrow = layer._conv_forward(inputs[0], self.down, None)
            return output + F.conv2d(narrow, up[:, :, None, None])
        return output + F.linear(F.linear(inputs[0], self.down), up)

    @torch.no_grad()
    def merge(self) -> None:
        """Make the change part of the layer, which then runs as fast as before."""
        weight = self._weight()
        weight += (self._scale * self.up @ self.down.flatten(1)).view_as(weight)
        self._hook.remove()


def adapters_for(model: nn.Module, rank: int) -> list[LowRank]:
    """On every linear layer and plain convolution, but for those that read the pixels."""
    return [
        LowRank(layer, rank)
        for layer in model.modules()
        if isinstance(layer, nn.Linear) or (type(layer) is nn.Conv2d and layer.groups == 1)
        if layer.weight.shape[1] > 3
    ]
