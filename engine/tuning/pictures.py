"""A lesson's images as batches of pixels: whole, or as random crops."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import get_worker_info
from torchvision.transforms import v2

from fieldmark.engine.arrays import Ints
from fieldmark.engine.backbone.embedder import INPUT_SIZE, as_pixels
from fieldmark.engine.tuning.plans import Plan
from fieldmark.engine.tuning.training_set import Lesson

KEPT_BYTES = 400 * 10**6
CHUNK = 32
SMALL_CROPS = 6
SMALL_CROP_SIDE = 96 / 224


class Framing(NamedTuple):
    """Sides in pixels."""

    side: int
    """At which the tuned backbone will embed."""
    crop_side: int
    small_crop_side: int
    turns: bool = False
    """Whether the images have no right way up."""

    @property
    def embedding_turns(self) -> int:
        """All four, where the side is small enough to afford them."""
        return 4 if self.turns and self.side < INPUT_SIZE else 1


class Pictures:
    def __init__(self, lesson: Lesson, framing: Framing) -> None:
        self._lesson, self.framing = lesson, framing
        self._kept: dict[int, Image.Image] = {}

    def __reduce__(self) -> tuple[type, tuple[Lesson, Framing]]:
        """A loader process that is spawned starts without the kept images."""
        return Pictures, (self._lesson, self.framing)

    def _square(self, row: int) -> Image.Image:
        """Decoding a large photo takes as long as learning from it, so the first are kept."""
        if (square := self._kept.get(row)) is None:
            side = max(self.framing.side, INPUT_SIZE)
            square = Image.fromarray(as_pixels(self._lesson.picture(row, side), side))
            loaders = getattr(get_worker_info(), "num_workers", 1)
            if 4 * side**2 * len(self._kept) * loaders < KEPT_BYTES:
                self._kept[row] = square
        return square

    def whole(self, rows: Ints) -> Iterator[Tensor]:
        for part in np.array_split(rows, -(-len(rows) // CHUNK)):
            squares = (as_pixels(self._square(row), self.framing.crop_side) for row in part)
            yield torch.from_numpy(np.stack(list(squares)))

    def crops(self, rows: Ints, plan: Plan, *, small: bool = False) -> Tensor:
        """Drawn with torch's random numbers."""
        side, areas = self.framing.crop_side, (plan.smallest_crop, 1.0)
        if small:
            side, areas = self.framing.small_crop_side, (plan.smallest_crop / 3, plan.smallest_crop)
        steps = [
            v2.RandomResizedCrop(side, areas, interpolation=v2.InterpolationMode.BICUBIC),
            v2.RandomHorizontalFlip(),
        ]
        jitter = [0.8 * plan.colour] * 3
        if plan.method == "paws":
            steps.append(v2.RandomApply([v2.ColorJitter(*jitter, hue=0.2 * plan.colour)], p=0.8))
            steps.append(v2.RandomGrayscale(0.2 * plan.colour))
        else:
            # Hue stays, since it is often the field mark.
            steps.append(v2.ColorJitter(*jitter))
        change = v2.Compose(steps)
        turns = torch.randint(4 if self.framing.turns else 1, (len(rows),)).tolist()
        crops = [change(self._square(r)).rotate(90 * n) for r, n in zip(rows, turns, strict=True)]
        return torch.from_numpy(np.stack(crops))
