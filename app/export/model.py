"""Exporting the model: distil it, measure how well that went, and write it with its card."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch

from fieldmark.app.embedding.vectors import stored_projection
from fieldmark.app.export.data_sets import ExportOptions
from fieldmark.app.model.cores import CoreModel
from fieldmark.app.quality.statements import interval, of_accuracy
from fieldmark.app.templates import render_file
from fieldmark.engine.arrays import UNLABELLED, Ints
from fieldmark.engine.backbone.embedder import as_pixels
from fieldmark.engine.backbone.pytorch import Backbone
from fieldmark.engine.learning.distilling import distil
from fieldmark.engine.learning.standalone import Standalone
from fieldmark.engine.statistics.intervals import share_of_set
from fieldmark.store.directory import Store
from fieldmark.store.errors import InputError, UnreadableImageError
from fieldmark.store.formats.model import check_destination, write_model
from fieldmark.store.images.decode import decode

if TYPE_CHECKING:
    from fieldmark.app.project import Project

MOST_COMPARED = 200
COMPARED_SHARE = 0.1


def export_model(project: "Project", out: Path, options: ExportOptions, *, overwrite: bool) -> int:
    """Returns the number of images that it learnt from."""
    if replace(options, sources=(*options.sources,), split=(*options.split,)) != ExportOptions():
        raise InputError("Options that choose rows or columns are for data sets, not for a model.")
    check_destination(out, overwrite=overwrite)
    teacher, store = project.core_model(), project.store
    unlabelled = np.random.default_rng(0).permutation(np.flatnonzero(teacher.labels == UNLABELLED))
    compared = unlabelled[: min(int(COMPARED_SHARE * len(unlabelled)), MOST_COMPARED)]
    taught = np.setdiff1d(np.arange(len(teacher.paths)), compared)
    model = _distilled(store, teacher, taught)
    agreed, side = _agreements(store, teacher, model, compared), model.backbone.side
    labels = len(teacher.paths) - len(unlabelled)
    card = render_file(
        "model-card.md",
        version=version("fieldmark"),
        today=datetime.now(UTC).date(),
        classes=len(teacher.classes),
        side=side,
        backbone=teacher.recipe.backbone,
        is_tuned=teacher.recipe.earlier,
        labels=f"{labels:,}",
        guesses=f"{len(taught) - labels:,}",
        compared=len(agreed),
        agreement=agreed and f"{np.mean(agreed):.1%}",
        agreement_interval=agreed
        and interval(*share_of_set(sum(agreed), 0, len(agreed), len(unlabelled))),
        accuracy=" ".join(of_accuracy(project.accuracy())),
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
        "classes": json.dumps(teacher.classes, ensure_ascii=False, indent=1),
        "preprocessing": json.dumps(preprocessing, indent=1),
        "card": card,
    }
    write_model(out, model.as_onnx(notes), notes)
    return len(taught)


def _distilled(store: Store, teacher: CoreModel, rows: Ints) -> Standalone:
    space, projection = teacher.learnt.space, stored_projection(store.cache, teacher.recipe)
    assert projection is not None
    student = distil(space.own[rows], teacher.learnt.soft_labels[rows])
    with teacher.recipe.loading() as weights:
        backbone = Backbone(teacher.recipe.backbone, weights)
    return Standalone(backbone, projection, space.whitening, student)


def _agreements(store: Store, teacher: CoreModel, model: Standalone, rows: Ints) -> list[bool]:
    """From the files, since the exported backbone is exact where the project's is rounded."""
    agreed, side = [], model.backbone.side
    for row in rows:
        if (file := store.cache.file(teacher.paths[row])) is None:
            continue
        try:
            pixels = as_pixels(decode(store.folder.locate(file), at_least=side), side)
        except UnreadableImageError:
            continue
        predicted = teacher.learnt.outside(teacher.pool.descriptors.take(slice(row, row + 1)))
        agreed.append(
            int(model(torch.tensor(pixels[None])).argmax()) == int(predicted.classes[0, 0])
        )
    return agreed
