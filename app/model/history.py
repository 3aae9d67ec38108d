"""The guesses of a few earlier models: for the learning curve, and to see what still moves."""

import numpy as np

from fieldmark.app.model.advice import Advice
from fieldmark.app.model.published import Model
from fieldmark.engine.arrays import UNLABELLED, Ints, Mask
from fieldmark.engine.statistics.acceptance import is_comparable
from fieldmark.store.cache.cache import Cache

FEWEST_LABELS = 10
GROWTH = 1.3


def remember(cache: Cache, model: Model) -> None:
    kept, labels = cache.note("history") or [], model.info.labels
    if labels >= (GROWTH * kept[-1]["labels"] if kept else FEWEST_LABELS):
        guesses = np.full(model.file_ids.max() + 1, UNLABELLED, dtype=np.int16)
        guesses[model.file_ids] = model.snapshot.guesses[:, 0]
        cache.set_blob(f"guesses after {labels}", guesses.tobytes())
        cache.set_note("history", [*kept, {"labels": labels, "classes": model.classes}])


def earlier_guesses(advice: Advice, rows: Ints) -> dict[int, list[int]]:
    """By the number of labels that the model had. One that cannot be scored fairly is left out."""
    cache, found, file_ids = advice.store.cache, {}, advice.model.file_ids[rows]
    for entry in cache.note("history") or []:
        guesses = _guesses(cache, entry["labels"])
        classes = [advice.known.id_of(own) or 0 for own in entry["classes"]]
        knew_them = file_ids.max() < len(guesses) and guesses[file_ids].min() != UNLABELLED
        if knew_them and entry["labels"] < advice.model.info.labels and all(classes):
            found[entry["labels"]] = [classes[label] for label in guesses[file_ids]]
    return found


def lately_changed(advice: Advice) -> Mask:
    """The items that a model with somewhat fewer labels took for another class, if one is kept."""
    cache, model = advice.store.cache, advice.model
    changed = np.zeros(len(model.items), dtype=bool)
    kept = [e for e in cache.note("history") or [] if is_comparable(e["labels"], model.info.labels)]
    numbers = [advice.number(own) for own in kept[-1]["classes"]] if kept else []
    if numbers and max(numbers) < len(model.classes):
        guesses = _guesses(cache, kept[-1]["labels"])
        rows = np.flatnonzero(model.file_ids < len(guesses))
        then = np.array([*numbers, UNLABELLED])[guesses[model.file_ids[rows]]]
        changed[rows] = (then != UNLABELLED) & (then != model.snapshot.guesses[rows, 0])
    return changed


def _guesses(cache: Cache, labels: int) -> Ints:
    """By file id."""
    return np.frombuffer(cache.blob(f"guesses after {labels}") or b"", np.int16)
