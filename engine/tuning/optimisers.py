"""Each plan's optimiser, and how its learning rate moves."""

from collections.abc import Mapping

import torch
from timm.optim import Lars
from torch import Tensor

from fieldmark.engine.tuning.network import Network
from fieldmark.engine.tuning.plans import Plan

WARM_UP = 0.1
LONGEST_GRADIENT = 1


class Descent:
    def __init__(self, network: Network, plan: Plan) -> None:
        self._plan, self._groups = plan, network.parameter_groups()
        groups = [{"params": group} for group in self._groups]
        self._optimiser: torch.optim.Optimizer = {
            "adamw": lambda: torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0),
            "sgd": lambda: torch.optim.SGD(groups, momentum=0.9, weight_decay=1e-4),
            "lars": lambda: Lars(groups, momentum=0.9, weight_decay=1e-6),
        }[plan.optimiser]()
        self._scaler = torch.GradScaler(network.device.type, enabled=network.is_mixed_precision)

    def step(self, loss: Tensor, number: int) -> None:
        plan, optimiser, scaler = self._plan, self._optimiser, self._scaler
        for group, rate in zip(
            optimiser.param_groups, (plan.feature_rate, plan.head_rate), strict=True
        ):
            group["lr"] = rate * self._share_of_rate(number)
        optimiser.zero_grad()
        scaler.scale(loss).backward()
        if plan.optimiser == "adamw":
            scaler.unscale_(optimiser)
            torch.nn.utils.clip_grad_norm_(self._groups[0], LONGEST_GRADIENT)
        scaler.step(optimiser)
        scaler.update()

    def _share_of_rate(self, number: int) -> float:
        """SGD's is constant, as published. The others rise, and then fall to nothing."""
        if self._plan.optimiser == "sgd":
            return 1
        steps = self._plan.steps
        return min((number + 1) / (WARM_UP * steps), (steps - number) / ((1 - WARM_UP) * steps), 1)

    def memory(self) -> dict[str, Tensor]:
        return {
            f"{place}.{name}": values.to("cpu", copy=True).contiguous()
            for place, kept in self._optimiser.state_dict()["state"].items()
            for name, values in kept.items()
        }

    def restore(self, memory: Mapping[str, Tensor]) -> None:
        state: dict[int, dict[str, Tensor]] = {}
        for key, values in memory.items():
            place, name = key.split(".")
            state.setdefault(int(place), {})[name] = values
        self._optimiser.load_state_dict(self._optimiser.state_dict() | {"state": state})
