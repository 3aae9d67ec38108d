"""Where a run stands, as a safetensors file."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor


@dataclass
class Position:
    phase: int = 0
    step: int = 0
    framing: list[Any] = field(default_factory=list)
    best: list[float] = field(default_factory=list)
    """The best score on the validation labels, of any phase."""
    best_of_phase: list[float] = field(default_factory=list)
    checks_since: int = 0
    chosen_lambda: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    """On the lesson's tests."""


@dataclass
class Checkpoint:
    classes: list[str]
    """The names that the lesson's numbers stand for."""
    position: Position = field(default_factory=Position)
    tensors: dict[str, dict[str, Tensor]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        flat = {f"{part}/{k}": v for part, own in self.tensors.items() for k, v in own.items()}
        notes = {"classes": json.dumps(self.classes), "position": json.dumps(asdict(self.position))}
        save_file(flat, path, notes)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with safe_open(path, "pt") as file:
            notes, names = file.metadata(), file.keys()
            found = cls(json.loads(notes["classes"]), Position(**json.loads(notes["position"])))
            for name in names:
                part, key = name.split("/")
                found.tensors.setdefault(part, {})[key] = file.get_tensor(name).clone()
        return found
