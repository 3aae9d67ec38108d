"""`Project`, the public interface. It only passes calls on to the parts."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from fieldmark.app import embedding, export, model, quality, tuning
from fieldmark.app.editor import Editor, Shown
from fieldmark.app.embedding.recipe import Recipe
from fieldmark.app.jobs.scheduler import running_jobs
from fieldmark.app.model.live import Counting, Live
from fieldmark.app.status import ProjectStatus, status_of
from fieldmark.engine.learning.settings import Settings
from fieldmark.store import formats
from fieldmark.store.bursts import set_burst_gap
from fieldmark.store.directory import Store, check_none_elsewhere, open_store, restore_backup
from fieldmark.store.errors import CacheClearedError, FieldmarkError, file_errors
from fieldmark.store.records import MIN_SCORE, Prediction

if TYPE_CHECKING:
    from fieldmark.engine.arrays import Floats

StrPath = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _guarded(
    method: Callable[Concatenate[Project, Arguments], Result],
) -> Callable[Concatenate[Project, Arguments], Result]:
    """File errors become `FieldmarkError`, and a damaged cache is listed again."""

    @wraps(method)
    @file_errors()
    def run(project: Project, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        try:
            return method(project, *arguments, **named)
        except CacheClearedError:
            project.store.scan()
            return method(project, *arguments, **named)

    return run


def _path(path: StrPath) -> Path:
    return Path(path).expanduser().resolve()


class Project:
    """A folder of images with its labels and model. Safe to share between threads."""

    def __init__(self, store: Store, *, has_worker: bool = False) -> None:
        self.store = store
        self.live = Live(store, has_worker=has_worker)

    @classmethod
    @file_errors()
    def open(
        cls,
        folder: StrPath,
        project_dir: StrPath | None = None,
        *,
        create: bool = True,
        second: bool = True,
        has_worker: bool = False,
    ) -> Self:
        """Without `second`, a folder whose project is kept elsewhere is refused."""
        if project_dir is None and not (create and second):
            check_none_elsewhere(_path(folder))
        directory = None if project_dir is None else _path(project_dir)
        return cls(open_store(_path(folder), directory, create=create), has_worker=has_worker)

    @staticmethod
    @file_errors()
    def restore(project: StrPath, backup: StrPath) -> Path:
        """Go back to a backup. Returns the folder that keeps what it replaced."""
        check_none_elsewhere(_path(project))
        return restore_backup(_path(project), _path(backup))

    def close(self) -> None:
        self.store.close()

    def running_jobs(self) -> AbstractContextManager[None]:
        """Within this, workers do what a project opened with `has_worker` leaves to them."""
        return running_jobs(self.store)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @_guarded
    def use_backbone(self, name: str | None = None, weights: StrPath | None = None) -> None:
        """Embed with this timm model from now on. Labels are kept."""
        recipe = Recipe.of(self.store).choosing(name, None if weights is None else Path(weights))
        embedding.batches.load_embedder(recipe)
        recipe.save(self.store)

    @_guarded
    def set_burst_gap(self, seconds: float) -> None:
        """Frames of one camera at most this far apart form a burst. With 0, none do."""
        set_burst_gap(self.store, seconds)

    @_guarded
    def scan(self) -> None:
        """Notice new, changed, moved and removed files, without embedding them."""
        self.store.scan()

    @_guarded
    def index(self, progress: Counting | None = None, ray: str | None = None) -> None:
        """Scan, and embed every new image. `progress` is told the files done and the total."""
        self.live.index(progress, ray=ray)

    @_guarded
    def add_images(self, files: Iterable[StrPath]) -> tuple[list[str], dict[str, str]]:
        """Copy files into the folder. Returns their paths, and why any were left out."""
        outcome = formats.adding.add_images(self.store, map(Path, files))
        self.store.scan()
        return outcome

    @_guarded
    def study(self) -> int:
        """Embed second views of up to 1,000 images, as the idle worker does. Returns how many."""
        return sum(embedding.indexing.embed_views(self.store))

    @_guarded
    def train(self, settings: Settings = Settings()) -> None:
        """Retrain on every label and publish the model. `settings` is for ablations."""
        self.live.train(settings)
        tuning.versions.clear_embeddings(self.store)

    @_guarded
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
        progress: Callable[[tuning.progress.Progress], None] | None = None,
    ) -> tuning.outcome.Outcome:
        """Train the backbone itself, and use the result if it does better on held-out labels."""
        plan = tuning.job.choose_plan(method, preset, steps, lambdas)
        file = None if weights is None else Path(weights).expanduser()
        with self.store.jobs.running("fine-tuning", patience=1):
            outcome = tuning.job.finetune(self.live, plan, backbone, file, restart, progress)
        tuning.versions.clear_embeddings(self.store)
        return outcome

    @staticmethod
    def assist_finetuning() -> None:
        """What every process but the first does under torchrun."""
        tuning.training.follow()

    @_guarded
    def undo_finetune(self) -> None:
        """Go back to the backbone that the last fine-tuning replaced."""
        tuning.versions.go_back(self.store)
        self.live.catch_up()
        tuning.versions.clear_embeddings(self.store)

    @_guarded
    def predict(
        self,
        folder: StrPath,
        out: StrPath | None = None,
        overwrite: bool = False,
        *,
        boxes: StrPath | None = None,
        min_score: float = MIN_SCORE,
        progress: Counting | None = None,
    ) -> model.predicting.Predicted:
        """Guess the class of each image in another folder, or of its `boxes`. `out` is a table."""
        table, source = (None if given is None else _path(given) for given in (out, boxes))
        return model.predicting.predict(
            self.live, _path(folder), table, overwrite, progress, source, min_score
        )

    @_guarded
    def next(self, count: int = 1, *, pending: Collection[str] = ()) -> list[str]:
        """The unlabelled images most worth asking about, given that `pending` will be answered."""
        advice = self.live.advice()
        return advice.questions(max(count, 0), pending) if advice else []

    @_guarded
    def suggestions(self, path: str, count: int = 9) -> list[model.advice.Suggestion]:
        """The likeliest classes for an image, with their nearest labelled examples."""
        advice = self.live.advice()
        return advice.suggestions(path, count) if advice else []

    @_guarded
    def saliency(self, path: str, label: str | int, rather_than: str | int | None = None) -> Floats:
        """A square grid over the image, from 0 to 1: which parts speak for the class."""
        if (advice := self.live.advice()) is None:
            raise FieldmarkError(self.live.why_not_ready())
        return model.explaining.explain(advice, path, label, rather_than)

    @_guarded
    def label(self, labels: Mapping[str, str]) -> None:
        """Store an expert's labels by path, all or none, on disk before this returns."""
        self.editor().label(labels)

    def editor(
        self, annotator: str | None = None, key: str | None = None, shown: Shown | None = None
    ) -> Editor:
        """Labelling, undo and class changes, signed by `annotator` or the computer's user."""
        return Editor(self.store, annotator, key, shown)

    def labels(self) -> dict[str, str]:
        """The class of each labelled image, by path."""
        return self.store.state.labels()

    @_guarded
    def predictions(self) -> list[Prediction]:
        """One for each item, by path: its label if it has one, or else the model's guess."""
        return export.rows.predictions(self.live)

    @_guarded
    def audit(self, count: int = 200, label: str | None = None) -> list[str]:
        """Freeze the guesses and draw unlabelled images at random, to be answered with `label`."""
        annotator = self.editor().annotator
        quality.checks.start(self.live.current(), count, label, annotator, replace=True)
        return self.store.checks.awaited()

    @_guarded
    def accuracy(self) -> quality.accuracy.Accuracy | None:
        """What the latest audit of the whole pool found. None before any answer to one."""
        return quality.accuracy.accuracy(self.store)

    @_guarded
    def accept(
        self, max_error: float = 0.05, *, ask: Callable[[str], str | None], label: str | None = None
    ) -> quality.accepting.Acceptance:
        """Ask about a random sample of the surest guesses, and accept them if it passes."""
        store, editor = self.store, self.editor()
        if (
            check := quality.accepting.resume(self.live, max_error, label, editor.annotator)
        ) is None:
            return quality.accepting.Acceptance(False, max_error)
        while item := quality.checks.next_item(store):
            if (answer := ask(item)) is None:
                editor.set_aside([item], "skipped")
            else:
                editor.label({item: answer})
        quality.accepting.settle(store, editor.annotator)
        return quality.accepting.result(store, store.checks[check.id])

    @_guarded
    def suspect_labels(self) -> list[quality.reviewing.Suspect]:
        """The labels that are probably wrong, likeliest first."""
        return quality.reviewing.suspect_labels(self.live.current())

    @_guarded
    def duplicates(self) -> list[list[str]]:
        """Groups of images that are the same picture, or nearly."""
        found = quality.surveys.awaited(self.live, "duplicates")
        return quality.reviewing.not_told_apart(self.store, found)

    @_guarded
    def replaced_files(self) -> dict[str, str]:
        """The paths that show another picture than was labelled, with the label held back."""
        return quality.reviewing.replaced_files(self.store)

    @_guarded
    def report(self, out: StrPath, overwrite: bool = False) -> None:
        """Write what the Confidence and Review screens show as one self-contained HTML page."""
        export.report.write_report(self.live, _path(out), overwrite=overwrite)

    @_guarded
    def status(self) -> ProjectStatus:
        return status_of(self.store)

    def noun(self) -> str:
        """What to call the things that get labels."""
        return "item" if self.store.state.has_boxes() else "image"

    @_guarded
    def skipped_files(self) -> dict[str, str]:
        """Why each unreadable file was left out, by path."""
        return self.store.cache.problems()

    @_guarded
    def remarks(self) -> list[str]:
        """On the files that are read only in part, and the RAW and video files that are not."""
        return self.store.cache.remarks()

    @_guarded
    def import_labels(
        self,
        source: StrPath,
        dry_run: bool = False,
        *,
        path_column: str | None = None,
        label_column: str | None = None,
        min_score: float = MIN_SCORE,
        annotator: str | None = None,
    ) -> formats.importing.ImportPlan:
        """Take labels and boxes from a file or folder, all or none. No expert is overruled.

        Detections under `min_score` are left out.
        """
        self.store.scan()
        plan = formats.importing.plan_import(
            self.store, _path(source), path_column, label_column, min_score
        )
        if not dry_run:
            formats.importing.carry_out(self.store, plan, self.editor(annotator).annotator)
        return plan

    @_guarded
    def export(
        self,
        /,
        out: StrPath,
        format: str | None = None,
        overwrite: bool = False,
        notify: Callable[[str], object] = warnings.warn,
        **options: Any,
    ) -> int:
        """Write a data set or a model, with `ExportOptions`. Returns the number of items.

        `notify` is told of labelled images that had to be left out.
        """
        chosen = export.data_sets.ExportOptions.given(options)
        if formats.model.is_model(_path(out), format):
            return export.model.export_model(self.live, _path(out), chosen, overwrite=overwrite)
        return export.data_sets.export(
            self.live, _path(out), format, chosen, notify, overwrite=overwrite
        )

    @_guarded
    def backup(self, out: StrPath | None = None) -> Path:
        """Copy the labels to `out`, or into the project's backups. Returns the copy's path."""
        return self.store.labels_file.back_up(None if out is None else _path(out))
