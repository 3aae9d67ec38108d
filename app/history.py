"""The guesses of a few earlier models, so that one check can score them all: the learning curve."""

from collections.abc import Collection

import numpy as np

from fieldmark.app.model import Model
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.store.cache import Cache

FEWEST_LABELS = 10
GROWTH = 1.3


def remember(cache: Cache, model: Model) -> None:
    kept, labels = cache.note("history") or [], model.info.labels
    if labels >= (GROWTH * kept[-1]["labels"] if kept else FEWEST_LABELS):
        guesses = np.full(model.file_ids.max() + 1, UNLABELLED, dtype=np.int16)
        guesses[model.file_ids] = model.snapshot.guesses[:, 0]
        cache.set_blob(f"guesses after {labels}", guesses.tobytes())
        cache.set_note("history", [*kept, {"labels": labels, "classes": model.classes}])


def earlier_guesses(
    cache: Cache, model: Model, rows: Ints, classes: Collection[str]
) -> dict[int, list[str]]:
    """By the number of labels that the model had. One that cannot be scored fairly is left out."""
    found, file_ids = {}, model.file_ids[rows]
    for entry in cache.note("history") or []:
        guesses = np.frombuffer(cache.blob(f"guesses after {entry['labels']}") or b"", np.int16)
        knew_them = file_ids.max() < len(guesses) and guesses[file_ids].min() != UNLABELLED
        if knew_them and entry["labels"] < model.info.labels and {*entry["classes"]} <= {*classes}:
            found[entry["labels"]] = [entry["classes"][label] for label in guesses[file_ids]]
    return found
