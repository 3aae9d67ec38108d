"""Exports and the report, as downloads from the Data screen."""

import tempfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.screens import data
from fieldmark.app.templates import render
from fieldmark.app.web.parts import errors_on_screen, heading, panel
from fieldmark.store.errors import IncompleteError, InputError
from fieldmark.store.words import counted

SOURCES = [
    ("Experts' labels", "expert"),
    ("Imported", "imported"),
    ("Accepted guesses", "accepted"),
    ("Unchecked guesses", "predicted"),
]
EXTRAS = [("Soft labels", "soft_labels"), ("Embeddings", "embeddings")]


def build(project: Project) -> None:
    heading("Export")
    with gr.Group():
        format = gr.Dropdown(
            [(title, name) for name, (title, _) in data.EXPORTS.items()], label="Format"
        )
        sources = gr.CheckboxGroup(
            SOURCES, value=[name for _, name in SOURCES[:3]], label="Include"
        )
    with gr.Row(visible=False) as for_events:
        gap = gr.Number(data.EVENT_GAP, label="Minutes between events", minimum=0, min_width=90)
        table = gr.File(label="Deployments table, if not in the image folder", height=130, scale=2)
    with gr.Accordion("More options", open=False):
        floor = gr.Slider(0, 100, 0, step=1, label="Leave out guesses under this confidence (%)")
        extras = gr.CheckboxGroup(EXTRAS, label="Add")
        with gr.Row():
            held_out = gr.Number(
                0, label="Val and test, each (%)", minimum=0, maximum=45, min_width=90
            )
            group_by = gr.Textbox(
                label="Keep together", placeholder="folder, or a column", min_width=90
            )
            seed = gr.Number(0, label="Seed", precision=0, min_width=60)
    with gr.Row():
        export = gr.Button("Export", variant="primary", size="md")
        report = gr.Button("Write a report", size="md")
    download = panel()

    def offered(write: Callable[[Path, list[str]], str]) -> Iterator[str]:
        """Gradio serves the files in its cache, and clears them after a day."""
        yield render("notices", lines=["Writing it. In a large project this takes a while."])
        remarks = list[str]()
        with errors_on_screen(), tempfile.TemporaryDirectory() as scratch:
            if not project.status().labelled:
                raise InputError("There is nothing to export yet. Label some images first.")
            try:
                revision, title = project.store.log.revision(), write(Path(scratch), remarks)
            except IncompleteError as error:
                # A list to work through must stay on screen.
                yield render("notices", lines=str(error).splitlines(), is_alarm=True)
                return
            files = [_zipped(p) if p.is_dir() else p for p in sorted(Path(scratch).iterdir())]
            kept = {file.name: str(download.move_resource_to_block_cache(file)) for file in files}
        links = {name: f"/gradio_api/file={quote(path)}" for name, path in kept.items()}
        yield render("download", title=title, files=links, remarks=remarks, revision=revision)

    def write_export(form: dict[Any, Any], folder: Path, remarks: list[str]) -> str:
        if form[format] == "model":
            project.export(folder / "model", "model")
            return "The model"
        data.refuse_empty_export(project.store, form[sources])
        each, together = form[held_out] or 0, (form[group_by] or "").strip()
        of_events = {"event_gap": form[gap], "deployments": form[table]}
        count = project.export(
            folder / data.EXPORTS[form[format]][1],
            form[format],
            notify=remarks.append,
            sources=form[sources],
            min_confidence=form[floor] / 100,
            split=(100 - 2 * each, each, each) if each else (),
            group_by=together,
            seed=form[seed] or 0,
            **dict.fromkeys(form[extras] or (), True),
            **(of_events if form[format] in data.WITH_EVENTS else {}),
        )
        if not count:
            unsure = f"No guess has {form[floor]}% confidence, which More options asks for."
            cause = " ".join(remarks) or (unsure if form[floor] else "The model has no guesses.")
            raise InputError(f"There is nothing to export. {cause}")
        return counted(count, project.noun())

    def write_report(folder: Path, _: list[str]) -> str:
        project.report(folder / "report.html")
        return "The report"

    def exported(form: dict[Any, Any]) -> Iterator[str]:
        yield from offered(partial(write_export, form))

    def show_options(name: str) -> gr.Row:
        return gr.Row(visible=name in data.WITH_EVENTS)

    def reported() -> Iterator[str]:
        yield from offered(write_report)

    fields: set[Any] = {format, sources, floor, extras, held_out, group_by, seed, gap, table}
    writing = [
        export.click(exported, fields, download, show_progress="hidden"),
        report.click(reported, None, download, show_progress="hidden"),
    ]
    format.change(show_options, format, for_events, show_progress="hidden")
    for event in writing:
        event.failure(None, None, download, js="() => ''")
    gr.on([field.change for field in fields], None, None, download, js="() => ''")


def _zipped(folder: Path) -> Path:
    # Images are compressed already.
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w", strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder))
    return folder.with_suffix(".zip")
