"""Choosing how to run a backbone on this computer."""

import re
import shutil
import sys
from pathlib import Path

from fieldmark.engine import backbone
from fieldmark.engine.backbone.compiled import CompiledEmbedder
from fieldmark.engine.backbone.device_choice import chosen_device
from fieldmark.engine.backbone.embedder import Embedder

# The models on which 8-bit weights are known to work.
COMPILED = re.compile(r"vit_(small|base|large)_patch14(_reg4)?_dinov2")


def open_embedder(name: str, weights: Path | None, key: str) -> Embedder:
    """The fastest way. `key` tells one set of weights from another."""
    if COMPILED.match(name) and not _has_gpu():
        return CompiledEmbedder(name, weights, key)
    return backbone.pytorch.TorchEmbedder(name, weights)


def _has_gpu() -> bool:
    # Importing torch takes as long as embedding a hundred images.
    is_likely = sys.platform == "darwin" or any(map(shutil.which, ("nvidia-smi", "rocm-smi")))
    if chosen_device() == "cpu" or (chosen_device() == "auto" and not is_likely):
        return False
    return backbone.device.best_device().type != "cpu"
