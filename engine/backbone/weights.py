"""Loading and saving a timm model's weights. It never falls back to random weights."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import timm
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import safe_open
from safetensors.torch import save_file

from fieldmark.engine.backbone.embedder import INPUT_SIZE
from fieldmark.engine.errors import BackboneError

WEIGHTS_FILE = "model.safetensors"
# One entry, since several are written in any order, and the same weights must give the same file.
NOTE = "fieldmark"


class Pretrained(NamedTuple):
    model: torch.nn.Module
    """Without its classifier."""
    side: int
    """Of its square input, in pixels."""
    is_rigid: bool
    """Whether it reads no other side."""
    turns: int
    """In how many quarter turns it is shown each image."""


def save_weights(
    weights: dict[str, torch.Tensor], path: Path, *, side: int, turns: int = 1
) -> None:
    """With how they are to be shown images, which then holds wherever they are used."""
    save_file(weights, path, {NOTE: json.dumps({"side": side, "turns": turns})})


def load_pretrained(name: str, weights: Path | None, *, any_side: bool = False) -> Pretrained:
    try:
        config = timm.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:
        config = None
    if config is None:
        raise BackboneError(f"timm has no model called {name!r}.")
    weights = weights or _from_hub(name, config.hf_hub_id)
    if weights.suffix != ".safetensors":
        raise BackboneError(f"The weights {weights} must be a .safetensors file.")
    # Transformers with windows fit only their own size; plain ones adapt their position table.
    resizable = config.fixed_input_size and name.startswith(("vit_", "deit", "eva"))
    is_rigid = config.fixed_input_size and not resizable
    try:
        with safe_open(weights, "pt") as file:
            note = json.loads((file.metadata() or {}).get(NOTE, "{}"))
        side, turns = note.get("side", INPUT_SIZE), note.get("turns", 1)
        model = timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay={"file": str(weights), "custom_load": False},
            num_classes=0,
            img_size=side if resizable else None,
            dynamic_img_size=(resizable and any_side) or None,
        )
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise BackboneError(f"Cannot load {weights} as {name}: {reason}") from error
    return Pretrained(model.eval(), config.input_size[-1] if is_rigid else side, is_rigid, turns)


def _from_hub(name: str, repository: str | None) -> Path:
    if not repository:
        raise BackboneError(f"{name} has no published weights. Give yours with --weights FILE.")
    with suppress(LocalEntryNotFoundError):
        return Path(hf_hub_download(repository, WEIGHTS_FILE, local_files_only=True))
    try:
        return Path(hf_hub_download(repository, WEIGHTS_FILE))
    except Exception as error:
        raise BackboneError(
            f"The model {name} is not on this computer and could not be downloaded. Connect to "
            f"the internet once, or fetch {WEIGHTS_FILE} from https://huggingface.co/{repository} "
            "on another computer and pass it with --weights FILE."
        ) from error
