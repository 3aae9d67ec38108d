"""Importing labels on the Data screen: a preview first, then one click."""

from pathlib import Path
from typing import Any

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.screens import previews, sources
from fieldmark.app.web.forms import previewing
from fieldmark.app.web.forms.previewing import Fields
from fieldmark.app.web.parts import heading


def build(project: Project, *, is_local: bool) -> None:
    heading("Import labels or boxes")
    with gr.Row():
        file = gr.UploadButton("Choose a table or JSON file", size="md")
        subfolders = gr.Button("Use subfolder names", size="md", elem_id="use-subfolders")
    with gr.Row(visible=is_local, equal_height=True):
        folder = gr.Textbox(
            label="Folder to import",
            placeholder="or the path of class folders or a data set",
            container=False,
            scale=3,
        )
        from_folder = gr.Button("Preview", size="md", min_width=100)

    def preview(source: Path, fields: Fields) -> str:
        def dry_run() -> Any:
            return project.import_labels(source, dry_run=True, **previews.import_options(fields))

        return previews.of_labels(project.store, source, fields, dry_run)

    def take(source: Path, fields: Fields, annotator: str | None) -> str:
        options = previews.import_options(fields)
        plan = project.import_labels(source, dry_run=False, annotator=annotator, **options)
        undo = " Undo takes them all back." if plan.has_news else ""
        return f"Imported {plan.summary()}.{undo}"

    form, open_for = previewing.build(project, file, preview, take, is_local=is_local)
    subfolders.click(lambda: open_for(sources.SUBFOLDERS), None, form)
    typed = [from_folder.click, folder.submit]
    gr.on(typed, lambda path: open_for(sources.TYPED + path), folder, form)
