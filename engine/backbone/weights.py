"""Loading and saving a timm model's weights. It never falls back to random weights."""

import json
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import timm
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from safetensors import safe_open
from safetensors.torch import save_file
from timm.models import PretrainedCfg

from fieldmark.engine.backbone.embedder import INPUT_SIZE
from fieldmark.engine.errors import BackboneError

HUB = ("hf-hub:", "hf_hub:")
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
    source, architecture, config = _on_hub(name) if name.startswith(HUB) else _in_timm(name)
    weights = weights or _published_weights(name, config["hf_hub_id"])
    if weights.suffix != ".safetensors":
        raise BackboneError(f"The weights {weights} must be a .safetensors file.")
    is_fixed = config.get("fixed_input_size", False)
    # Transformers with windows fit only their own size; plain ones adapt their position table.
    resizable = is_fixed and architecture.startswith(("vit_", "deit", "eva"))
    is_rigid = is_fixed and not resizable
    try:
        with safe_open(weights, "pt") as file:
            note = json.loads((file.metadata() or {}).get(NOTE, "{}"))
        side, turns = note.get("side", INPUT_SIZE), note.get("turns", 1)
        model = timm.create_model(
            source,
            pretrained=True,
            pretrained_cfg_overlay={"file": str(weights), "source": "", "custom_load": False},
            num_classes=0,
            img_size=side if resizable else None,
            dynamic_img_size=(resizable and any_side) or None,
        )
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise BackboneError(f"Cannot load {weights} as {name}: {reason}") from error
    return Pretrained(model.eval(), config["input_size"][-1] if is_rigid else side, is_rigid, turns)


class Description(NamedTuple):
    source: str
    """What timm builds the model from."""
    architecture: str
    config: dict[str, Any]


def _in_timm(name: str) -> Description:
    with suppress(RuntimeError):
        if timm.is_model(name) and (config := timm.get_pretrained_cfg(name)):
            return Description(name, name, config.to_dict(remove_null=False))
    raise BackboneError(f"timm has no model called {name!r}.")


def _on_hub(name: str) -> Description:
    repository = name.partition(":")[2]
    try:
        file = _from_hub(repository, "config.json")
    except Exception as error:
        raise BackboneError(
            f"The model {name} is not on this computer and could not be downloaded. "
            "Check its name, and connect to the internet once."
        ) from error
    try:
        told = json.loads(file.read_bytes())
        config = PretrainedCfg().to_dict(remove_null=False) | told.get("pretrained_cfg", told)
        # From the folder, since timm would ask the hub anew each time.
        return Description(
            f"local-dir:{file.parent}", told["architecture"], config | {"hf_hub_id": repository}
        )
    except (KeyError, ValueError):
        raise BackboneError(f"{name} is not a timm model.") from None


def _published_weights(name: str, repository: str | None) -> Path:
    if not repository:
        raise BackboneError(f"{name} has no published weights. Give yours with --weights FILE.")
    try:
        return _from_hub(repository, WEIGHTS_FILE)
    except Exception as error:
        raise BackboneError(
            f"The model {name} is not on this computer and could not be downloaded. Connect to "
            f"the internet once, or fetch {WEIGHTS_FILE} from https://huggingface.co/{repository} "
            "on another computer and pass it with --weights FILE."
        ) from error


def _from_hub(repository: str, file: str) -> Path:
    repository, _, revision = repository.partition("@")
    fetch = partial(hf_hub_download, repository, file, revision=revision or None)
    with suppress(LocalEntryNotFoundError):
        return Path(fetch(local_files_only=True))
    return Path(fetch())
