"""The exported model against `predict`, on a tenth of the images that the project never had."""

import json
import re
import tempfile
import time
from pathlib import Path

import numpy as np
from data_sets import parser_for, prepared, print_row
from PIL import Image

from fieldmark.app import Project
from fieldmark.engine.backbone.compiled import onnxruntime

LABELS = 1000


def linked(source, paths, folder):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).symlink_to(source.resolve() / path)
    return folder


def by_exported_model(model, files):
    session = onnxruntime.InferenceSession(model / "model.onnx")
    classes = json.loads((model / "classes.json").read_text())
    side = json.loads((model / "preprocessing.json").read_text())["shape"][1]
    for file in files:
        pixels = np.asarray(Image.open(file).convert("RGB").resize((side, side)))
        yield classes[session.run(None, {"pixels": pixels[None]})[0].argmax()]


def measure(folder, work):
    with prepared(folder) as (whole, truth):
        (work / "project").mkdir()
        whole.store.cache.copy_embeddings_to(work / "project" / "cache.db")
    paths = np.random.default_rng(0).permutation(sorted(truth)).tolist()
    unseen, own = sorted(paths[: len(paths) // 10]), paths[len(paths) // 10 :]
    with Project.open(linked(folder, own, work / "own"), work / "project") as project:
        project.index()
        project.label({path: truth[path] for path in own[:LABELS]})
        guesses = project.predict(linked(folder, unseen, work / "unseen")).guesses
        started = time.monotonic()
        project.export(work / "model", "model")
        seconds = time.monotonic() - started
    predicted, true = np.array([[guess.label, truth[guess.path]] for guess in guesses]).T
    exported = [*by_exported_model(work / "model", [folder / guess.path for guess in guesses])]
    stated = re.search(r"\*\*(.*?)%", (work / "model" / "README.md").read_text())[1]
    pairs = ((predicted, exported), (predicted, true), (true, exported))
    agreement, *accuracies = (100 * float(np.mean(one == other)) for one, other in pairs)
    print_row(folder.name, len(unseen), agreement, stated, *accuracies, seconds)


if __name__ == "__main__":
    folders = parser_for(__doc__).parse_args().folders
    print_row("set", "unseen", "agree", "on the card", "predict right", "export right", "export s")
    for folder in folders:
        with tempfile.TemporaryDirectory() as work:
            measure(folder, Path(work))
