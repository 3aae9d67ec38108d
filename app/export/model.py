"""The published model as an ONNX file, with a card that says how closely it follows `predict`."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from fieldmark.app.embedding import vectors
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.embedding.takes import subject_ids
from fieldmark.app.export.data_sets import ExportOptions
from fieldmark.app.model.advice import Advice
from fieldmark.app.model.live import Live
from fieldmark.app.quality.accuracy import accuracy
from fieldmark.app.quality.statements import interval, of_accuracy
from fieldmark.app.templates import render_file
from fieldmark.engine.arrays import Ints
from fieldmark.engine.backbone.embedder import as_pixels
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.learning.classifier import Classifier
from fieldmark.engine.learning.standalone import Standalone
from fieldmark.engine.statistics.intervals import share_of_set
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.formats.model import check_destination, write_model
from fieldmark.store.images.decode import decode

MOST_COMPARED = 200
COMPARED_SHARE = 0.1


def export_model(live: Live, out: Path, options: ExportOptions, *, overwrite: bool) -> int:
    """Returns the number of images that it learnt from."""
    if replace(options, sources=(*options.sources,), split=(*options.split,)) != ExportOptions():
        raise InputError("Options that choose rows or columns are for data sets, not for a model.")
    check_destination(out, overwrite=overwrite)
    advice, store, recipe = live.taught(), live.store, Recipe.of(live.store)
    snapshot, (names, joining) = advice.model.snapshot, advice.outputs()
    projection = vectors.stored_projection(store.cache, recipe)
    assert projection is not None
    with recipe.loading() as weights:
        backbone = Backbone(recipe.backbone, weights)
    model, side = Standalone(backbone, projection, Classifier(snapshot), joining), backbone.side
    unlabelled = np.random.default_rng(0).permutation(np.flatnonzero(~advice.settled))
    compared = unlabelled[: min(int(COMPARED_SHARE * len(unlabelled)), MOST_COMPARED)]
    subjects = subject_ids(store.cache, recipe) if advice.model.sees_subjects else {}
    agreed = _agreements(advice, model, compared, subjects)
    card = render_file(
        "model-card.md",
        version=version("fieldmark"),
        today=datetime.now(UTC).date(),
        classes=len(names),
        side=side,
        backbone=recipe.backbone,
        sees_subjects=advice.model.sees_subjects,
        is_tuned=recipe.earlier,
        number=advice.model.info.version,
        labels=advice.model.info.labels,
        images=f"{len(snapshot.own):,}",
        compared=len(agreed),
        agreement=agreed and f"{np.mean(agreed):.1%}",
        agreement_interval=agreed
        and interval(*share_of_set(sum(agreed), 0, len(agreed), len(unlabelled))),
        accuracy=" ".join(of_accuracy(accuracy(store))),
    )
    preprocessing = {
        "input": "pixels",
        "shape": ["images", side, side, 3],
        "type": "uint8",
        "colours": "sRGB",
        "steps": ["turn upright by EXIF", f"resize the whole frame to {side} x {side}, bicubic"],
        "output": "probabilities",
    }
    notes = {
        "classes": json.dumps(names, ensure_ascii=False, indent=1),
        "preprocessing": json.dumps(preprocessing, indent=1),
        "card": card,
    }
    write_model(out, model.as_onnx(notes), notes)
    return len(snapshot.own)


def _agreements(
    advice: Advice, model: Standalone, rows: Ints, subjects: Mapping[str, int]
) -> list[bool]:
    """From the files, since the exported backbone is exact where the project's is rounded."""
    store, recipe, side, agreed = advice.store, Recipe.of(advice.store), model.backbone.side, []
    for file in store.cache.files_at(advice.items_at(rows)).values():
        try:
            pixels = as_pixels(decode(store.folder.locate(file), file.box, at_least=side), side)
        except UnreadableImageError:
            continue
        own = subjects.get(file.item) or store.cache.embedding_id(recipe.key, file.content)
        found = model.classifier.guess(vectors.descriptors(store.cache, recipe, [own or 0]))
        predicted = found.chances(model.joining.numpy()).argmax()
        agreed.append(int(model(torch.tensor(pixels[None])).argmax()) == int(predicted))
    return agreed
