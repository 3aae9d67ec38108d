"""Data: classes, import, export and skipped files."""

import shutil
import tempfile
from pathlib import Path

import gradio as gr
from gradio.processing_utils import save_file_to_cache

from fieldmark.app.project import Project
from fieldmark.app.screens import classes
from fieldmark.app.screens.parts import errors_on_screen, live, render
from fieldmark.store.errors import InputError

SKIPPED_SHOWN = 500


def build(project: Project, *, is_local: bool) -> None:
    with gr.Row():
        with gr.Column(scale=3):
            classes.build(project)
        with gr.Column(scale=2):
            _export_form(project)
            _import_form(project, is_local=is_local)
            skipped = live()
    skipped.input(
        lambda: render("skipped", files=project.skipped_files(), shown=SKIPPED_SHOWN),
        outputs=skipped,
        show_progress="hidden",
    )


def _export_form(project: Project) -> None:
    gr.Markdown("### Export")
    with gr.Group():
        format = gr.Radio(
            [("A table (CSV)", "csv"), ("A folder for each class (zip)", "folders")],
            value="csv",
            label="Format",
        )
        guesses = gr.Checkbox(label="Add the model's guesses for unlabelled images")
    button = gr.Button("Export", variant="primary", size="md")
    download = gr.File(label="Your export", interactive=False, visible=False)

    def export(format: str, include_predicted: bool) -> gr.File:
        with errors_on_screen(), tempfile.TemporaryDirectory() as scratch:
            if not project.labels():
                raise InputError("There is nothing to export yet. Label some images first.")
            out = Path(scratch, "labels.csv" if format == "csv" else "labelled-images")
            count = project.export(out, format, include_predicted=include_predicted)
            file = shutil.make_archive(str(out), "zip", out) if out.is_dir() else str(out)
            kept = save_file_to_cache(file, download.GRADIO_CACHE)
        return gr.File(kept, label=f"{count:,} images: click to download", visible=True)

    button.click(export, [format, guesses], download)


def _import_form(project: Project, *, is_local: bool) -> None:
    gr.Markdown("### Import")
    table = gr.UploadButton("Choose a CSV file with the columns path and label", size="md")
    # On a shared server, a typed path would let any user read the server's folders.
    with gr.Row(visible=is_local):
        folder = gr.Textbox(
            label="Class folders",
            placeholder="or the path of a folder of class folders",
            container=False,
            scale=3,
        )
        from_folder = gr.Button("Import folders", size="md", min_width=130)
    outcome = gr.HTML(apply_default_css=False, elem_classes="fieldmark")

    def take(source: str, request: gr.Request) -> str:
        with errors_on_screen():
            if not source.strip():
                raise InputError("Type the path of the folder that holds the class folders.")
            plan = project.import_labels(source.strip(), annotator=request.username)
        return render("imported", count=len(plan.changes), remarks=plan.remarks())

    table.upload(take, table, outcome)
    if is_local:
        gr.on([from_folder.click, folder.submit], take, folder, outcome)
