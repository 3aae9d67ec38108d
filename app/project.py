"""`Project` joins the store and the engine. Every interface goes through it.

The modules that need torch or faiss are imported where they are used, so that quick commands
and the web server never wait for them.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from fieldmark.app.editing import Editor
from fieldmark.app.model import Model, covers_pool, is_current
from fieldmark.app.recipe import Recipe
from fieldmark.engine.arrays import Floats
from fieldmark.engine.settings import Settings
from fieldmark.store.errors import FieldmarkError
from fieldmark.store.exporting import check_destination, write_export
from fieldmark.store.importing import ImportPlan, plan_import
from fieldmark.store.location import Store, open_store
from fieldmark.store.records import Prediction
from fieldmark.store.rescan import rescan
from fieldmark.store.state import LabelState

if TYPE_CHECKING:
    from fieldmark.app.advice import Advice, Suggestion
    from fieldmark.app.retraining import Retrainer

NOT_INDEXED = "No image is embedded yet. Run 'fieldmark index' first."
StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class ProjectStatus:
    images: int
    embedded: int
    labelled: int
    classes: int
    skipped_files: int
    model_version: int
    model_labels: int
    backbone: str


class Project:
    """A folder of images with its labels and model. Safe to share between threads."""

    def __init__(self, store: Store, *, has_worker: bool) -> None:
        self.store = store
        self.id = store.labels.setting("id")
        self._has_worker = has_worker
        self._lock = threading.Lock()
        self._advice: Advice | None = None
        self._model_id = 0

    @classmethod
    def open(
        cls,
        folder: StrPath,
        project_dir: StrPath | None = None,
        *,
        create: bool = True,
        has_worker: bool = False,
    ) -> Self:
        """With `has_worker`, another process keeps the model fresh and no call waits for it."""
        directory = None if project_dir is None else Path(project_dir)
        return cls(open_store(Path(folder), directory, create=create), has_worker=has_worker)

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def use_backbone(self, name: str | None = None, weights: StrPath | None = None) -> None:
        """Embed with this timm model from now on. Labels are kept."""
        from fieldmark.app.indexing import load_backbone

        name = name or Recipe.of(self.store.labels).backbone
        recipe = Recipe.chosen(name, None if weights is None else Path(weights))
        load_backbone(recipe)
        recipe.save(self.store.labels)

    def scan(self, *, retry_skipped: bool = False) -> None:
        """Notice new, changed, moved and removed files, without embedding them."""
        rescan(self.store.folder, self.store.cache, self.store.labels, retry_skipped=retry_skipped)

    def index(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Scan, and embed every new image. `progress` is told the files done and the total."""
        # A permission or a disk may have come back since a file was skipped.
        self.scan(retry_skipped=True)
        if self.store.cache.unembedded(Recipe.of(self.store.labels).key):
            from fieldmark.app.indexing import embed_missing

            for done, total in embed_missing(self.store):
                if progress:
                    progress(done, total)

    def study(self) -> int:
        """Embed second views of up to 1,000 images, as the idle worker does. Returns how many."""
        from fieldmark.app.indexing import embed_views

        return sum(embed_views(self.store))

    def train(self, settings: Settings = Settings()) -> None:
        """Retrain on every label and publish the model. `settings` is for ablations."""
        if not self.status().embedded:
            raise FieldmarkError(NOT_INDEXED)
        self._retrainer.run(settings)

    def next(self, count: int = 1, *, pending: Collection[str] = ()) -> list[str]:
        """The unlabelled images most worth asking about, given that `pending` will be answered."""
        advice = self.advice()
        return advice.questions(max(count, 0), pending) if advice else []

    def suggestions(self, path: str, count: int = 9) -> list[Suggestion]:
        """The likeliest classes for an image, with their nearest labelled examples."""
        advice = self.advice()
        return advice.suggestions(path, count) if advice else []

    def saliency(self, path: str, label: str, rather_than: str | None = None) -> Floats:
        """A square grid over the image, from 0 to 1: which parts speak for the class."""
        from fieldmark.app.explaining import explain

        if (advice := self.advice()) is None:
            raise FieldmarkError(NOT_INDEXED)
        return explain(self.store, advice, path, label, rather_than)

    def label(self, labels: Mapping[str, str]) -> None:
        """Store an expert's labels by path, all or none, on disk before this returns."""
        self.editor().label(labels)

    def editor(self, annotator: str | None = None, key: str | None = None) -> Editor:
        """Labelling, undo and class changes, signed by `annotator` or the computer's user."""
        return Editor(self.store, annotator, key)

    def state(self) -> LabelState:
        return self.store.labels.state()

    def labels(self) -> dict[str, str]:
        """The class of each labelled image, by path."""
        return dict(self.state().labels)

    def predictions(self) -> list[Prediction]:
        """One for each image, by path: its label if it has one, or else the model's guess."""
        labelled = self._labelled()
        advice = self.advice()
        guesses = advice.guesses if advice else {}
        return [
            labelled.get(path)
            or (
                Prediction(path, *guesses[path], "predicted")
                if path in guesses
                else Prediction(path)
            )
            for path in sorted({*self.store.cache.readable_paths(), *labelled})
        ]

    def status(self) -> ProjectStatus:
        cache, state = self.store.cache, self.state()
        recipe, model = Recipe.of(self.store.labels), cache.model_info()
        return ProjectStatus(
            images=cache.count_images(),
            embedded=cache.count_embedded(recipe.key),
            labelled=len(state.labels),
            classes=len(state.classes),
            skipped_files=len(self.skipped_files()),
            model_version=model.version if model else 0,
            model_labels=model.labels if model else 0,
            backbone=recipe.backbone,
        )

    def skipped_files(self) -> dict[str, str]:
        """Why each unreadable file was left out, by path."""
        return self.store.cache.problems()

    def import_labels(
        self, source: StrPath, *, dry_run: bool = False, annotator: str | None = None
    ) -> ImportPlan:
        """Take labels from a CSV file or class folders, all or none. No expert is overruled."""
        self.scan()
        plan = plan_import(self.store, Path(source).expanduser())
        if not dry_run:
            self.editor(annotator).record(plan.changes)
        return plan

    def export(
        self,
        out: StrPath,
        format: str | None = None,
        *,
        include_predicted: bool = False,
        overwrite: bool = False,
    ) -> int:
        """Write the labels as 'csv' or class 'folders'. Returns how many images were written."""
        out = Path(out).expanduser().resolve()
        format = check_destination(self.store, out, format, overwrite=overwrite)
        if format == "folders":
            self.scan()
        if include_predicted:
            if not self._has_worker and not is_current(self.store):
                self.train()
            rows = [row for row in self.predictions() if row.label]
        else:
            rows = [row for _, row in sorted(self._labelled().items())]
        return write_export(self.store, out, format, rows)

    def advice(self) -> Advice | None:
        """The live model joined to the labels of this moment; None until images are embedded."""
        from fieldmark.app.advice import Advice

        cache = self.store.cache
        if not self._has_worker and not covers_pool(self.store) and self.status().embedded:
            self.train()
        with self._lock:
            info, state = cache.model_info(), self.state()
            if info and info.id != self._model_id and (published := cache.model()):
                self._model_id = published[0].id
                self._advice = Advice(Model.from_bytes(published[1], published[0].version), state)
            elif self._advice and self._advice.state is not state:
                self._advice = Advice(self._advice.model, state)
            return self._advice

    @cached_property
    def _retrainer(self) -> Retrainer:
        from fieldmark.app.retraining import Retrainer

        return Retrainer(self.store)

    def _labelled(self) -> dict[str, Prediction]:
        return {
            path: Prediction(path, d.label, 1.0, d.status, d.annotator, d.at)
            for path, d in self.state().decisions.items()
            if d.status in ("expert", "imported", "accepted")
        }
