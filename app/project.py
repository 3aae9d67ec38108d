"""`Project` joins the store and the engine. Every interface goes through it.

Modules that need numpy, faiss or torch are imported where they are used, so that quick commands
and the web server never wait for them.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from fieldmark.app.editor import Editor
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.model.freshness import covers_pool, is_changing_backbone, is_current
from fieldmark.engine.learning.settings import Settings
from fieldmark.store.directory import Store, open_store
from fieldmark.store.errors import CacheClearedError, FieldmarkError, InputError
from fieldmark.store.formats.model import is_model
from fieldmark.store.labels.state import LabelState
from fieldmark.store.records import Prediction
from fieldmark.store.scanning import rescan

if TYPE_CHECKING:
    from fieldmark.app.model.advice import Advice, Suggestion
    from fieldmark.app.model.cores import CoreModel
    from fieldmark.app.model.predicting import Predicted
    from fieldmark.app.model.retraining import Retrainer
    from fieldmark.app.quality.accepting import Acceptance
    from fieldmark.app.quality.accuracy import Accuracy
    from fieldmark.app.quality.reviewing import Suspect
    from fieldmark.app.tuning.outcome import Outcome
    from fieldmark.app.tuning.progress import Progress
    from fieldmark.engine.arrays import Floats
    from fieldmark.store.formats.importing import ImportPlan

NOT_INDEXED = "No image is embedded yet. Run 'fieldmark index' first."
NO_LABELS = "There are no labels to learn from. Label or import some first."
StrPath = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class ProjectStatus:
    images: int
    embedded: int
    labelled: int
    accepted: int
    """Among the labelled."""
    classes: int
    skipped_files: int
    model_version: int
    model_labels: int
    backbone: str
    fine_tuned: bool


def _rebuilding(
    method: Callable[Concatenate[Project, Arguments], Result],
) -> Callable[Concatenate[Project, Arguments], Result]:
    """If the cache turns out to be damaged, list the files again and start over."""

    @wraps(method)
    def run(project: Project, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return method(project, *arguments, **named)
        except CacheClearedError:
            project.scan()
            return method(project, *arguments, **named)

    return run


class Project:
    """A folder of images with its labels and model. Safe to share between threads."""

    def __init__(self, store: Store, *, has_worker: bool) -> None:
        self.store = store
        self.id = store.labels.setting("id")
        self.has_worker = has_worker
        self._lock = threading.Lock()
        self._advice: Advice | None = None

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
        from fieldmark.app.embedding.batches import load_embedder

        name = name or Recipe.of(self.store.labels).backbone
        recipe = Recipe.chosen(name, None if weights is None else Path(weights))
        load_embedder(recipe)
        recipe.save(self.store.labels)

    @_rebuilding
    def scan(self, *, retry_skipped: bool = False) -> None:
        """Notice new, changed, moved and removed files, without embedding them."""
        rescan(self.store.folder, self.store.cache, self.store.labels, retry_skipped=retry_skipped)

    @_rebuilding
    def index(
        self, progress: Callable[[int, int], None] | None = None, *, ray: str | None = None
    ) -> None:
        """Scan, and embed every new image. `progress` is told the files done and the total."""
        # A permission or a disk may have come back since a file was skipped.
        self.scan(retry_skipped=True)
        if (now := self.status()).embedded < now.images:
            from fieldmark.app.embedding.indexing import embed_missing

            for done, total in embed_missing(self.store, ray=ray):
                if progress:
                    progress(done, total)

    def add_images(self, files: Iterable[StrPath]) -> tuple[list[str], dict[str, str]]:
        """Copy files into the folder. Returns their paths, and why any were left out."""
        from fieldmark.store.adding import add_images

        outcome = add_images(self.store, map(Path, files))
        self.scan()
        return outcome

    def study(self) -> int:
        """Embed second views of up to 1,000 images, as the idle worker does. Returns how many."""
        from fieldmark.app.embedding.indexing import embed_views

        return sum(embed_views(self.store))

    def train(self, settings: Settings = Settings()) -> None:
        """Retrain on every label and publish the model. `settings` is for ablations."""
        if not self.status().embedded:
            raise FieldmarkError(NOT_INDEXED)
        try:
            self._retrainer.run(settings)
        except CacheClearedError:
            self.index()
            self._retrainer.run(settings)

    def finetune(
        self,
        method: str = "adversarial",
        *,
        preset: str = "laptop",
        steps: int | None = None,
        lambdas: Sequence[float] = (),
        backbone: str | None = None,
        weights: StrPath | None = None,
        restart: bool = False,
        progress: Callable[[Progress], None] | None = None,
    ) -> Outcome:
        """Train the backbone itself, and use the result if it does better on held-out labels."""
        from fieldmark.app.tuning.job import choose_plan, finetune

        plan = choose_plan(method, preset, steps, lambdas)
        file = None if weights is None else Path(weights).expanduser()
        return finetune(self, plan, backbone, file, restart=restart, listener=progress)

    def undo_finetune(self) -> None:
        """Go back to the backbone that the last fine-tuning replaced."""
        from fieldmark.app.tuning.versions import go_back

        go_back(self.store)
        self.catch_up()

    def catch_up(self, progress: Callable[[int, int], None] | None = None) -> None:
        """Embed and retrain after a change of backbone, unless a worker sees to that."""
        if not self.has_worker:
            self.index(progress)
            self.train()

    @_rebuilding
    def predict(
        self,
        folder: StrPath,
        out: StrPath | None = None,
        *,
        overwrite: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Predicted:
        """Guess the class of each image in another folder, and with `out` write them as a table."""
        from fieldmark.app.model.predicting import predict

        table = None if out is None else Path(out).expanduser().resolve()
        return predict(self, Path(folder).expanduser().resolve(), table, overwrite, progress)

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
        from fieldmark.app.model.explaining import explain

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
        from fieldmark.app.export.data_sets import labelled

        advice = self.advice()
        if advice and advice.model.is_large:
            advice = self.current_advice()
        known = {row.path: row for row in labelled(self.state())}
        known = (advice.predictions() if advice else {}) | known
        paths = sorted({*self.store.cache.readable_paths(), *self.state().labels})
        return [known.get(path) or Prediction(path) for path in paths]

    def audit(
        self, count: int = 200, *, label: str | None = None, annotator: str | None = None
    ) -> list[str]:
        """Freeze the guesses and draw unlabelled images at random, to be answered with `label`."""
        from fieldmark.app.quality.checks import start_audit

        start_audit(
            self.store, self.current_advice(), count, label, self.editor(annotator).annotator
        )
        return list(self.state().awaited)

    def accuracy(self) -> Accuracy | None:
        """What the latest audit of the whole pool found. None before any answer to one."""
        from fieldmark.app.quality.accuracy import accuracy

        backbone = Recipe.of(self.store.labels).key
        return accuracy(self.state(), images=self.status().embedded, backbone=backbone)

    def accept(
        self, max_error: float = 0.05, *, ask: Callable[[str], str | None], label: str | None = None
    ) -> Acceptance:
        """Ask about a random sample of the surest guesses, and accept them if it passes."""
        from fieldmark.app.quality.accepting import ask_until_settled

        return ask_until_settled(self, max_error, label, ask)

    def suspect_labels(self) -> list[Suspect]:
        """The labels that are probably wrong, likeliest first."""
        from fieldmark.app.quality.reviewing import suspect_labels

        return suspect_labels(self.current_advice(), self.store.cache)

    def duplicates(self) -> list[list[str]]:
        """Groups of images that are the same picture, or nearly."""
        from fieldmark.app.quality.surveys import survey

        return survey(self.store, "duplicates", wait=True)

    @_rebuilding
    def report(self, out: StrPath, *, overwrite: bool = False) -> None:
        """Write what the Confidence and Review screens show as one self-contained HTML page."""
        from fieldmark.app.quality.reporting import write_report

        write_report(self, Path(out).expanduser(), overwrite=overwrite)

    @_rebuilding
    def status(self) -> ProjectStatus:
        cache, state = self.store.cache, self.state()
        recipe, model = Recipe.of(self.store.labels), cache.model_info()
        return ProjectStatus(
            images=cache.count_images(),
            embedded=cache.count_embedded(recipe.key),
            labelled=len(state.labels),
            accepted=state.accepted_count,
            classes=len(state.classes),
            skipped_files=cache.count_skipped(),
            model_version=model.version if model else 0,
            model_labels=model.labels if model else 0,
            backbone=recipe.backbone,
            fine_tuned=recipe.earlier is not None,
        )

    def skipped_files(self) -> dict[str, str]:
        """Why each unreadable file was left out, by path."""
        return self.store.cache.problems()

    @_rebuilding
    def import_labels(
        self, source: StrPath, *, dry_run: bool = False, annotator: str | None = None
    ) -> ImportPlan:
        """Take labels from a file or folder, all or none. No expert is overruled."""
        from fieldmark.store.formats.importing import plan_import

        if not self.has_worker:
            self.scan()
        plan = plan_import(self.store, Path(source).expanduser())
        if not dry_run:
            self.editor(annotator).record(plan.changes + plan.columns)
        return plan

    @_rebuilding
    def export(
        self, /, out: StrPath, format: str | None = None, *, overwrite: bool = False, **options: Any
    ) -> int:
        """Write a data set or a model, with `ExportOptions`. Returns the number of images."""
        from fieldmark.app.export.data_sets import ExportOptions, export

        place = Path(out).expanduser().resolve()
        if is_model(place, format):
            from fieldmark.app.export.model import export_model

            return export_model(self, place, ExportOptions(**options), overwrite=overwrite)
        return export(self, place, format, ExportOptions(**options), overwrite=overwrite)

    def backup(self, out: StrPath | None = None) -> Path:
        """Copy the labels to `out`, or into the project's backups. Returns the copy's path."""
        return self.store.labels.back_up(None if out is None else Path(out).expanduser())

    def advice(self) -> Advice | None:
        """The live model joined to the labels of this moment; None until images are embedded."""
        advice = self._live_advice()
        if not self.has_worker and not covers_pool(self.store) and self._may_train():
            self.train()
            advice = self._live_advice()
        return advice

    def _live_advice(self) -> Advice | None:
        from fieldmark.app.model.advice import Advice
        from fieldmark.app.model.published import Model

        with self._lock:
            info, state = self.store.cache.model_info(), self.state()
            model = self._advice.model if self._advice else None
            if info and (model is None or model.info != info):
                model = Model.live(self.store) or model
            before = (self._advice.model, self._advice.state) if self._advice else None
            if model and before != (model, state):
                self._advice = Advice(model, state)
            return self._advice

    def current_advice(self) -> Advice:
        """Advice from a model that is retrained first unless a worker sees to that."""
        if not self.has_worker and not is_current(self.store) and self._may_train():
            self.train()
        if (advice := self.advice()) is None:
            raise FieldmarkError(NOT_INDEXED)
        return advice

    def core_model(self) -> CoreModel:
        """A model of today's labels that can also judge images from elsewhere."""
        from fieldmark.app.model.cores import core_paths, learn_core

        if not (teaching := self.state().teaching_labels):
            raise InputError(NO_LABELS)
        if not self.has_worker and not 0 < (now := self.status()).embedded == now.images:
            self.index()
        if teaching.keys().isdisjoint(paths := core_paths(self.store)):
            raise FieldmarkError("No labelled image is embedded. Are their files still there?")
        return learn_core(self.store.cache, Recipe.of(self.store.labels), paths, teaching)

    def _may_train(self) -> bool:
        return bool(self.status().embedded) and not is_changing_backbone(self.store)

    @cached_property
    def _retrainer(self) -> Retrainer:
        from fieldmark.app.model.retraining import Retrainer

        return Retrainer(self.store)
