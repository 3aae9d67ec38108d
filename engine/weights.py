"""Loading a pretrained timm model. It never falls back to random weights."""

from contextlib import suppress
from pathlib import Path

import timm
import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError

from fieldmark.engine.embedder import INPUT_SIZE, BackboneError

WEIGHTS_FILE = "model.safetensors"


def load_pretrained(name: str, weights: Path | None) -> tuple[torch.nn.Module, int]:
    """The model without its classifier, and the side in pixels of its square input."""
    try:
        config = timm.get_pretrained_cfg(name) if timm.is_model(name) else None
    except RuntimeError:
        config = None
    if config is None:
        raise BackboneError(f"timm has no model called {name!r}.")
    weights = weights or _from_hub(name, config.hf_hub_id)
    if weights.suffix != ".safetensors":
        raise BackboneError(f"The weights {weights} must be a .safetensors file.")
    side = config.input_size[-1]
    # Transformers with windows fit only their own size; plain ones adapt their position table.
    resizable = config.fixed_input_size and name.startswith(("vit_", "deit", "eva"))
    try:
        model = timm.create_model(
            name,
            pretrained=True,
            pretrained_cfg_overlay={"file": str(weights), "custom_load": False},
            num_classes=0,
            img_size=INPUT_SIZE if resizable else None,
        )
    except Exception as error:
        reason = " ".join(str(error).split())[:200]
        raise BackboneError(f"Cannot load {weights} as {name}: {reason}") from error
    return model.eval(), side if config.fixed_input_size and not resizable else INPUT_SIZE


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
