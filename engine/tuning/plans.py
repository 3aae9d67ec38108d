"""The settings of a fine-tuning run: each method for a laptop, and as published."""

import math
from dataclasses import dataclass, replace
from typing import Literal

FEWEST_STEPS = 40


@dataclass(frozen=True, kw_only=True)
class Plan:
    method: Literal["adversarial", "paws"]
    backbone: str | None = None
    """A timm model. None is the project's own."""
    side: int | None = None
    """Of the input, in pixels. None chooses it from the images."""
    rank: int = 0
    """Of the adapters that are trained. 0 trains every weight."""
    pooling: Literal["background", "covariance", "plain"]
    steps: int
    epochs: int | None = None
    """Ends a run sooner: passes over the labelled images, or for PAWS over all."""
    labelled: int
    """Images in a step. For PAWS these are the supports, and every class has at least one."""
    unlabelled: int
    optimiser: Literal["adamw", "sgd", "lars"]
    feature_rate: float
    head_rate: float
    smallest_crop: float = 0.75
    colour: float = 0
    """How strongly colours are distorted, from 0 to 1."""
    may_turn: bool = False
    """Whether images are turned, in a pool where they have no right way up."""
    uses_guesses: bool = False
    """Whether the background model's soft labels teach too."""
    lambdas: tuple[float, ...] = (0,)
    reverse_gradient: bool = True
    stops_early: bool = False
    then: "Plan | None" = None
    """Goes on with the same network."""
    seed: int = 0

    @property
    def validates(self) -> bool:
        return self.stops_early or len(self.lambdas) > 1

    def lasting(self, steps: int) -> "Plan":
        then = self.then and replace(self.then, steps=steps)
        return replace(self, steps=steps, epochs=None, then=then)

    def phases(self, labelled: int, images: int) -> list["Plan"]:
        """What is run in turn, each with one lambda and its real number of steps."""
        steps = self.steps
        if self.epochs:
            each = images / self.unlabelled if self.method == "paws" else labelled / self.labelled
            steps = min(steps, max(math.ceil(self.epochs * each), FEWEST_STEPS))
        own = [
            replace(self, steps=steps, lambdas=(weight,), stops_early=self.validates)
            for weight in self.lambdas
        ]
        return own + (self.then.phases(labelled, images) if self.then else [])


_LAPTOP = Plan(
    method="adversarial",
    rank=32,
    pooling="background",
    steps=600,
    epochs=5,
    labelled=24,
    unlabelled=8,
    optimiser="adamw",
    feature_rate=0.005,
    head_rate=0.001,
    colour=0.25,
    may_turn=True,
    uses_guesses=True,
    lambdas=(0.05,),
)
_MUGNAI = Plan(
    method="adversarial",
    backbone="resnet50.a1_in1k",
    side=448,
    pooling="covariance",
    steps=50_000,
    labelled=10,
    unlabelled=10,
    optimiser="sgd",
    feature_rate=0.0012,
    head_rate=0.003,
    lambdas=(0.025, 0.05, 0.1, 0.2, 0.5, 1),
    stops_early=True,
)

PLANS = {
    ("adversarial", "laptop"): _LAPTOP,
    ("adversarial", "paper"): _MUGNAI,
    ("paws", "laptop"): replace(
        _LAPTOP,
        method="paws",
        steps=40,
        labelled=48,
        unlabelled=16,
        feature_rate=0.002,
        smallest_crop=0.5,
        colour=0.5,
        lambdas=(0,),
        then=replace(_LAPTOP, labelled=32, unlabelled=0, steps=150, epochs=5, lambdas=(0,)),
    ),
    ("paws", "paper"): Plan(
        method="paws",
        backbone=_MUGNAI.backbone,
        side=224,
        pooling="plain",
        steps=1_000_000,
        epochs=100,
        labelled=105,
        unlabelled=64,
        optimiser="lars",
        feature_rate=0.8,
        head_rate=0.8,
        smallest_crop=0.14,
        colour=1,
        then=replace(
            _MUGNAI, epochs=30, labelled=32, unlabelled=0, lambdas=(0,), stops_early=False
        ),
    ),
}
