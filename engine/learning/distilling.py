"""A small network that learns the pool's soft labels, so that it needs no neighbour graph."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fieldmark.engine.arrays import Floats

HIDDEN = 1024
STEPS = 600
BATCH = 256
RATE = 0.003
NOISE = 0.5
SHARPER = 2


class Student(nn.Module):
    """From points of unit length to scores on the scale of log probabilities."""

    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.direct = nn.Linear(width, classes)
        self.deep = nn.Sequential(nn.Linear(width, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, classes))

    def forward(self, points: Tensor) -> Tensor:
        scaled = points * points.shape[1] ** 0.5
        return self.direct(scaled) + self.deep(scaled)


def distil(points: Floats, soft_labels: Floats) -> Student:
    inputs, targets = torch.from_numpy(points).float(), torch.from_numpy(soft_labels).float()
    targets = F.normalize(targets**SHARPER, p=1)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        student = Student(inputs.shape[1], targets.shape[1])
        optimiser = torch.optim.AdamW(student.parameters(), RATE, weight_decay=0.1, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, total_steps=STEPS)
        for _ in range(STEPS):
            batch = torch.randint(len(inputs), (min(BATCH, len(inputs)),))
            # A new image lies near those of the pool, but on none of them.
            near = inputs[batch] + NOISE * F.normalize(torch.randn_like(inputs[batch]))
            optimiser.zero_grad()
            F.cross_entropy(student(F.normalize(near)), targets[batch]).backward()
            optimiser.step()
            schedule.step()
    return student.eval().requires_grad_(False)
