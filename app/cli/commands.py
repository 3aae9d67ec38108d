"""The `fieldmark` command: a thin layer over `Project`."""

import io
import json
import os
import re
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from fieldmark import app
from fieldmark.app import web
from fieldmark.app.cli.bars import counting, tuning_bar
from fieldmark.app.cli.options import (
    Backbone,
    BurstGap,
    Device,
    Existing,
    Folder,
    Include,
    Method,
    MinScore,
    NoBrowser,
    Overwrite,
    Port,
    Preset,
    ProjectDir,
    Sample,
    Variant,
    Weights,
    print_version,
)
from fieldmark.app.project import MIN_SCORE, Project
from fieldmark.engine.learning.settings import VARIANTS
from fieldmark.store.choices import ChoiceNeededError
from fieldmark.store.errors import FieldmarkError, InputError
from fieldmark.store.formats.model import is_model
from fieldmark.store.words import counted

cli = typer.Typer(
    help="Label fine-grained images with as few expert decisions as possible.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


@cli.callback()
def common_options(
    show_version: Annotated[
        bool, typer.Option("--version", callback=print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@cli.command()
def demo(
    sample: Annotated[Sample, typer.Argument(help="moths or camera-trap.")] = Sample.moths,
    port: Port = None,
    no_browser: NoBrowser = False,
    device: Device = "auto",
) -> None:
    """Label a drawn sample: moths, or a camera-trap survey with bursts and boxes."""
    folder = Path(typer.get_app_dir("fieldmark")) / f"drawn-{sample}"
    typer.echo(f"The drawn sample is in {folder}")
    if not folder.exists():
        (app.demo.write_sample if sample is Sample.moths else app.demo.write_camera_sample)(folder)
    if sample is Sample.moths:
        typer.echo("For one with bursts and boxes, run 'fieldmark demo camera-trap'.")
    else:
        app.demo.load_camera_sample(folder)
    label(folder, port=port, no_browser=no_browser)


@cli.command()
def label(
    folder: Folder,
    project_dir: ProjectDir = None,
    port: Port = None,
    no_browser: NoBrowser = False,
    backbone: Backbone = None,
    weights: Weights = None,
    burst_gap: BurstGap = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a login.")
    ] = "127.0.0.1",
    login: Annotated[
        bool, typer.Option("--login", help="Ask for a login on loopback too.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Label the images in a folder, in your browser."""
    with Project.open(folder, project_dir, second=False, has_worker=True) as project:
        _prepare(project, backbone, weights, burst_gap)
        web.launch.launch(project, host=host, port=port, login=login, open_browser=not no_browser)


@cli.command()
def index(
    folder: Folder,
    project_dir: ProjectDir = None,
    backbone: Backbone = None,
    weights: Weights = None,
    burst_gap: BurstGap = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Embed on this Ray cluster.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Find and embed new images, then exit."""
    with Project.open(folder, project_dir, second=False) as project:
        _prepare(project, backbone, weights, burst_gap)
        _index_with_progress(project, ray)
        for path, reason in project.skipped_files().items():
            typer.echo(f"Skipped {path}: {reason}")
        for remark in project.remarks():
            typer.echo(remark)
        now, noun = project.status(), project.noun()
        typer.echo(
            f"{counted(now.embedded, f'{noun} is', f'{noun}s are')} ready; "
            f"{counted(now.skipped_files, 'file was', 'files were')} skipped."
        )


@cli.command("import")
def import_(
    target: Existing,
    source: Annotated[Path, typer.Argument(help="A table, a JSON file or a data set's folder.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would change.")] = False,
    path_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column that names the images.")
    ] = None,
    label_column: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The column with the labels, or the level of the class folders."
        ),
    ] = None,
    min_score: MinScore = MIN_SCORE,
) -> None:
    """Take labels and boxes from a table, a JSON file or a data set's folder."""
    with Project.open(target, second=False) as project:
        plan = project.import_labels(
            source,
            dry_run=dry_run,
            path_column=path_column,
            label_column=label_column,
            min_score=min_score,
        )
    typer.echo(f"{'Would import' if dry_run else 'Imported'} {plan.summary()}.")
    for remark in plan.remarks():
        typer.echo(remark)


@cli.command()
def train(target: Existing, device: Device = "auto") -> None:
    """Retrain once, in the foreground."""
    with Project.open(target, create=False) as project:
        if not project.status().labelled:
            raise InputError("There are no labels to train on. Label or import some first.")
        if not project.status().embedded:  # The cache was deleted, or boxes took the images' place.
            _index_with_progress(project)
        project.train()
        now = project.status()
    typer.echo(f"Model {now.model_version} has learnt from {counted(now.model_labels, 'label')}.")


@cli.command()
def finetune(
    target: Existing,
    method: Annotated[Method, typer.Option(help="Which paper's training.")] = Method.adversarial,
    preset: Annotated[
        Preset, typer.Option(help="'paper' has the published settings, and needs a GPU to finish.")
    ] = Preset.laptop,
    steps: Annotated[int | None, typer.Option(min=1, help="By default, by the preset.")] = None,
    lambdas: Annotated[
        list[float] | None,
        typer.Option("--lambda", help="The adversarial weight. Repeat it to search for the best."),
    ] = None,
    backbone: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from this timm model.")
    ] = None,
    weights: Weights = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Do not go on from a run that was stopped.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Go back to the model before the last fine-tuning.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Train the backbone on your images, and use it if it does better."""
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0":
        return Project.assist_finetuning()
    with Project.open(target, create=False) as project:
        if undo:
            project.undo_finetune()
            return typer.echo("Went back to the model from before the last fine-tuning.")
        with tuning_bar() as show:
            outcome = project.finetune(
                method,
                preset=preset,
                steps=steps,
                lambdas=lambdas or (),
                backbone=backbone,
                weights=weights,
                restart=restart,
                progress=show,
            )
    return typer.echo("\n".join([*outcome.details(), *outcome.remarks(), str(outcome.checkpoint)]))


@cli.command()
def predict(
    target: Existing,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The images to label.")],
    out: Annotated[Path, typer.Argument(help="The table to write, as .csv or .tsv.")],
    boxes: Annotated[
        Path | None, typer.Option(metavar="SOURCE", help="Guess these boxes, such as a detector's.")
    ] = None,
    min_score: MinScore = MIN_SCORE,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Guess the classes of images that are not in the project."""
    with Project.open(target, create=False) as project, counting("Predicting") as show:
        guesses, skipped = project.predict(
            folder, out, overwrite=overwrite, boxes=boxes, min_score=min_score, progress=show
        )
        if project.store.state.has_boxes() and not boxes:
            typer.echo("This project has boxes. Unless these images are crops, give --boxes too.")
    for path, reason in skipped.items():
        typer.echo(f"Skipped {path}: {reason}")
    strange = sum(guess.maybe_new for guess in guesses)
    wrote = counted(len(guesses), "guess", "guesses")
    typer.echo(f"Wrote {wrote} to {out}; {strange:,} may be of a new class.")


@cli.command()
def status(
    target: Existing,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object.")] = False,
) -> None:
    """Count the images and labels."""
    with Project.open(target, create=False) as project:
        fields = asdict(project.status())
    lines = [f"{n.replace('_', ' ')}: {value}" for n, value in fields.items() if n != "failed_jobs"]
    lines += [f"{job} has stopped: {reason}" for job, reason in fields["failed_jobs"].items()]
    typer.echo(json.dumps(fields) if as_json else "\n".join(lines))


@cli.command()
def export(
    target: Existing,
    out: Annotated[Path, typer.Argument(help="The file or folder to write.")],
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="csv, xlsx, parquet, folders, huggingface, label-studio, fiftyone, coco, "
            "events, camtrap-dp, timelapse, ecotaxa or model. "
            "By default from OUT's ending, and folders if it has none.",
        ),
    ] = None,
    include: Annotated[
        Include | None, typer.Option(help="Add the model's guesses for unlabelled images.")
    ] = None,
    sources: Annotated[
        str, typer.Option(metavar="LIST", help="Of expert, imported, accepted and predicted.")
    ] = "expert,imported,accepted",
    min_confidence: Annotated[
        float, typer.Option(help="Leave out accepted and predicted labels under this, 0 to 1.")
    ] = 0,
    soft_labels: Annotated[
        bool, typer.Option("--soft-labels", help="Add the chances of the likeliest classes.")
    ] = False,
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="Add the backbone's vectors.")
    ] = False,
    split: Annotated[
        str, typer.Option(metavar="TRAIN,VAL,TEST", help="Split the images, such as 80,10,10.")
    ] = "",
    group_by: Annotated[
        str | None, typer.Option(metavar="NAME", help="'folder' or a column: keep these together.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the split.")] = 0,
    link: Annotated[bool, typer.Option("--link", help="Link to the images, not copy.")] = False,
    event_gap: Annotated[
        float | None, typer.Option(metavar="MINUTES", help="Between events. By default, 30.")
    ] = None,
    deployments: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, deployments.csv in the folder.")
    ] = None,
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Write the labels as a data set, or the model as ONNX."""
    try:
        sizes = [float(size) for size in re.split("[,/:]", split) if split]
    except ValueError:
        raise InputError(f"A split is three numbers, such as 80,10,10, not {split!r}.") from None
    with Project.open(target, create=False) as project:
        if include or soft_labels or embeddings or sizes:
            _index_with_progress(project)
        count = project.export(
            out,
            format,
            overwrite=overwrite,
            notify=typer.echo,
            sources=[source.strip().lower() for source in sources.split(",")],
            include_predicted=bool(include),
            min_confidence=min_confidence,
            soft_labels=soft_labels,
            embeddings=embeddings,
            split=sizes,
            group_by=group_by,
            seed=seed,
            link=link,
            event_gap=event_gap,
            deployments=deployments,
        )
        noun = project.noun()
    what = (
        f"a model learnt from {counted(count, noun)}"
        if is_model(out, format)
        else counted(count, f"labelled {noun}")
    )
    typer.echo(f"Wrote {what} to {out}")


@cli.command()
def report(
    target: Existing,
    out: Annotated[Path, typer.Argument(help="The page to write.")] = Path("report.html"),
    overwrite: Overwrite = False,
    device: Device = "auto",
) -> None:
    """Write accuracy, confidence by class and doubtful labels as one HTML page."""
    with Project.open(target, create=False) as project:
        _index_with_progress(project)
        project.report(out, overwrite=overwrite)
    typer.echo(f"The report is {out}")


@cli.command()
def backup(
    target: Existing,
    out: Annotated[
        Path | None, typer.Argument(help="A file or folder. By default, the project's backups.")
    ] = None,
    restore: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Go back to this backup.")
    ] = None,
) -> None:
    """Copy the labels to a file, or restore them from one."""
    if restore:
        aside = Project.restore(target, restore)
        typer.echo(f"Restored {restore}. What it replaced is kept in {aside}")
        return
    with Project.open(target, create=False) as project:
        typer.echo(f"The backup is {project.backup(out)}")


@cli.command()
def simulate(
    folder: Annotated[Path, typer.Argument(help="A folder with one subfolder for each class.")],
    project_dir: ProjectDir = None,
    labels: Annotated[
        list[int] | None,
        typer.Option(min=1, help="Retrain and score at this many labels. Repeat it for a curve."),
    ] = None,
    variant: Annotated[Variant, typer.Option(help="Switch parts of the model off.")] = Variant[
        "full"
    ],
    unlabelled_share: Annotated[
        float, typer.Option(min=0, max=1, help="Learn from only this share of unlabelled images.")
    ] = 1,
    seed: Annotated[int, typer.Option(min=0, help="For the training's random draws.")] = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default, simulation.png in the project.")
    ] = None,
    device: Device = "auto",
) -> None:
    """See how many labels a folder with known classes would have needed."""
    if plot and (plot.suffix.lower() not in (".png", ".svg", ".pdf") or not plot.parent.is_dir()):
        raise InputError(f"Cannot write {plot}. Name a .png, .svg or .pdf in an existing folder.")
    settings = replace(VARIANTS[variant], unlabelled_share=unlabelled_share, seed=seed)
    with Project.open(folder, project_dir, second=False) as project:
        project.scan()
        app.simulation.hidden_truth(project)  # Refuses the wrong layout before the long wait.
        _index_with_progress(project)
        truth, started = app.simulation.hidden_truth(project), time.monotonic()
        views = project.study()
        typer.echo(
            f"Second views: {views:,} new backbone passes in {time.monotonic() - started:.0f} s"
        )
        typer.echo(f"{len(truth):,} images in {len(set(truth.values()))} classes, simulated expert")
        typer.echo("labels  accuracy  classes found")
        budgets = sorted(set(labels or app.simulation.usual_budgets(len(truth))))
        curve = []
        for point in app.simulation.simulate(project, truth, budgets, settings):
            typer.echo(f"{point.labels:6}  {point.accuracy:8.1%}  {point.classes_found:13}")
            curve.append(point)
        plot = plot or project.store.directory / "simulation.png"
    app.simulation.plot(curve, len(truth), plot)
    typer.echo(f"The plot is {plot}")


@cli.command()
def user(
    target: Existing,
    name: Annotated[str, typer.Argument(help="The name that signs this expert's labels.")],
    remove: Annotated[bool, typer.Option("--remove", help="End their access.")] = False,
) -> None:
    """Give an expert a new password for a shared project."""
    with Project.open(target, second=False) as project:
        accounts = project.store.accounts
        if remove:
            accounts.remove(name)
            typer.echo(f"{name} can no longer log in. Their labels are kept.")
        else:
            typer.echo(f"Password for {name}: {accounts.issue_password(name)}")


def _prepare(
    project: Project, backbone: str | None, weights: Path | None, burst_gap: float | None
) -> None:
    # A list that exists is brought up to date later, so that the app opens at once.
    if not project.status().images:
        project.scan()
    if not ((now := project.status()).images or now.skipped_files or now.labelled):
        raise project.store.folder.has_no_images()
    if backbone or weights:
        project.use_backbone(backbone, weights)
    if burst_gap is not None:
        project.set_burst_gap(burst_gap)


def _index_with_progress(project: Project, ray: str | None = None) -> None:
    with counting("Embedding") as show:
        project.index(show, ray=ray)


def main() -> None:
    # Redirected on Windows, it has an encoding that lacks most of the world's letters.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(cli(sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        _fail(error.format_message(), status=2)
    except ChoiceNeededError as error:
        options = " and ".join(f"--{name.replace('_', '-')}" for name in error.choices)
        _fail(f"{error} Use {options}." if options else str(error), status=1)
    except (FieldmarkError, OSError) as error:
        _fail(str(error), status=1)


def _fail(message: str, status: int) -> None:
    print("Error:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)
