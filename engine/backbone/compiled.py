"""The backbone on the CPU: compiled once to 8-bit ONNX, then run without PyTorch."""

import hashlib
import os
import tempfile
from pathlib import Path

import numpy as np
from filelock import FileLock
from huggingface_hub.constants import HF_ASSETS_CACHE

from fieldmark.engine import backbone
from fieldmark.engine.arrays import Floats
from fieldmark.engine.backbone.descriptors import Descriptors
from fieldmark.engine.backbone.embedder import Features, Pixels

# It is read when the library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

PARTS = ("backbone.onnx", "pooling.onnx")


class CompiledEmbedder:
    """Each call uses one core: an image for each core beats all cores on one image."""

    batch = 1

    def __init__(self, name: str, weights: Path | None, key: str) -> None:
        folder = folder_for(key)
        folder.mkdir(parents=True, exist_ok=True)
        onnxruntime.disable_telemetry_events()
        with FileLock(folder / "lock"):
            try:
                self._backbone, self._pooling = (_session(folder / part) for part in PARTS)
            except Exception:  # Not compiled yet, or damaged. Its errors share no base class.
                _compile(name, weights, folder)
                self._backbone, self._pooling = (_session(folder / part) for part in PARTS)
        self.side = self._backbone.get_inputs()[0].shape[1]
        self._turns = int(self._backbone.get_modelmeta().custom_metadata_map.get("turns", 1))

    def features(self, pixels: Pixels) -> Features:
        turned = (np.rot90(image, turn) for image in pixels for turn in range(self._turns))
        each = [self._backbone.run(None, {"pixels": image[None]}) for image in turned]
        return Features(*map(np.concatenate, zip(*each, strict=True))).over_turns(self._turns)

    def describe(self, features: Features, projection: Floats) -> Descriptors:
        inputs = ({"tokens": own[None], "projection": projection} for own in features.tokens)
        pooled = [self._pooling.run(None, given)[0] for given in inputs]
        return Descriptors(features.vectors, np.concatenate(pooled))

    def as_numpy(self, values: Floats) -> Floats:
        return values


def folder_for(key: str) -> Path:
    return Path(HF_ASSETS_CACHE, "fieldmark", hashlib.sha256(key.encode()).hexdigest()[:16])


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    return onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])


def _compile(name: str, weights: Path | None, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for part, content in zip(
            PARTS, backbone.compiling.compile_backbone(name, weights), strict=True
        ):
            Path(scratch, part).write_bytes(content)
            Path(scratch, part).replace(folder / part)
