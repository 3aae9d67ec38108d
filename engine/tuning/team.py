"""The processes that train together under torchrun. Without it, a team of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple

import torch
from torch import distributed, nn

from fieldmark.engine.backbone.device import best_device

# The others wait while the first embeds new images.
PATIENCE = timedelta(days=2)


class Team(NamedTuple):
    rank: int = 0
    size: int = 1
    device: torch.device = torch.device("cpu")

    def from_first(self, value: Any = None) -> Any:
        """The first process's value, in every process."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box)
        return box[0]

    def in_step(self, module: nn.Module) -> nn.Module:
        """The same module, with gradients averaged over the team."""
        if self.size == 1:
            return module
        return nn.parallel.DistributedDataParallel(module, find_unused_parameters=True)


@contextmanager
def joined() -> Iterator[Team]:
    device = best_device()
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield Team(device=device)
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    else:
        device = torch.device("cpu")
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo", timeout=PATIENCE)
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size(), device)
    finally:
        distributed.destroy_process_group()
