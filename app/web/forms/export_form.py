"""Exports and the report, as downloads from the Data screen."""

import html
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.screens.data import EXPORTS
from fieldmark.app.web.parts import errors_on_screen
from fieldmark.store.errors import InputError

SOURCES = [
    ("Experts' labels", "expert"),
    ("Imported", "imported"),
    ("Accepted guesses", "accepted"),
    ("Unchecked guesses", "predicted"),
]
EXTRAS = [("Soft labels", "soft_labels"), ("Embeddings", "embeddings")]


def build(project: Project) -> None:
    gr.Markdown("### Export")
    with gr.Group():
        format = gr.Dropdown(
            [(title, name) for name, (title, _) in EXPORTS.items()], label="Format"
        )
        sources = gr.CheckboxGroup(
            SOURCES, value=[name for _, name in SOURCES[:3]], label="Include"
        )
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
    download = gr.File(label="Your export", interactive=False, visible=False)

    def offered(write: Callable[[Path], str]) -> gr.File:
        """Gradio serves the files in its cache, and clears them after a day."""
        with errors_on_screen(), tempfile.TemporaryDirectory() as scratch:
            if not project.status().labelled:
                raise InputError("There is nothing to export yet. Label some images first.")
            title = write(Path(scratch))
            files = [_zipped(p) if p.is_dir() else p for p in sorted(Path(scratch).iterdir())]
            kept = [download.move_resource_to_block_cache(file) for file in files]
        return gr.File(list(map(str, kept)), label=f"{title}: click to download", visible=True)

    def write_export(form: dict[Any, Any], folder: Path) -> str:
        if form[format] == "model":
            project.export(folder / "model", "model")
            return "The model"
        each = form[held_out] or 0
        count = project.export(
            folder / EXPORTS[form[format]][1],
            form[format],
            notify=lambda remark: gr.Warning(html.escape(remark), None),
            sources=form[sources],
            min_confidence=form[floor] / 100,
            split=(100 - 2 * each, each, each) if each else (),
            group_by=(form[group_by] or "").strip(),
            seed=form[seed] or 0,
            **dict.fromkeys(form[extras] or (), True),
        )
        return f"{count:,} images"

    def write_report(folder: Path) -> str:
        project.report(folder / "report.html")
        return "The report"

    fields: set[Any] = {format, sources, floor, extras, held_out, group_by, seed}
    export.click(lambda form: offered(lambda folder: write_export(form, folder)), fields, download)
    report.click(lambda: offered(write_report), None, download)


def _zipped(folder: Path) -> Path:
    # Images are compressed already.
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w", strict_timestamps=False) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, file.relative_to(folder))
    return folder.with_suffix(".zip")
