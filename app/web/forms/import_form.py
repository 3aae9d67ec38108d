"""Importing labels on the Data screen: a preview first, then one click."""

from typing import Any

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.templates import render
from fieldmark.app.web.parts import errors_on_screen
from fieldmark.store.errors import InputError


def build(project: Project, *, is_local: bool) -> None:
    gr.Markdown("### Import labels")
    with gr.Row():
        file = gr.UploadButton("Choose a table or JSON file", size="md")
        subfolders = gr.Button("Use subfolder names", size="md", elem_id="use-subfolders")
    # On a shared server, a typed path would let any user read the server's folders.
    with gr.Row(visible=is_local):
        folder = gr.Textbox(
            label="Folder to import",
            placeholder="or the path of class folders or a data set",
            container=False,
            scale=3,
        )
        from_folder = gr.Button("Preview", size="md", min_width=100)
    outcome = gr.HTML(apply_default_css=False, elem_classes="fieldmark")
    confirm = gr.Button("Import", variant="primary", size="md", visible=False)
    previewed = gr.State("")
    shown = [outcome, confirm, previewed]

    def preview(source: str) -> tuple[Any, ...]:
        with errors_on_screen():
            if not source.strip():
                raise InputError("Type the path of the folder to import.")
            plan = project.import_labels(source.strip(), dry_run=True)
        lines = [f"Ready to import {len(plan.changes):,} labels.", *plan.remarks()]
        has_news = bool(plan.changes or plan.columns)
        return render("notices", lines=lines), gr.Button(visible=has_news), source.strip()

    def take(source: str, request: gr.Request) -> tuple[Any, ...]:
        with errors_on_screen():
            plan = project.import_labels(source, annotator=request.username)
        lines = [f"Imported {len(plan.changes):,} labels. Undo takes them all back."]
        return render("notices", lines=lines), gr.Button(visible=False), ""

    previews = [
        file.upload(preview, file, shown),
        subfolders.click(lambda: preview(str(project.store.folder.root)), None, shown),
    ]
    if is_local:
        previews.append(gr.on([from_folder.click, folder.submit], preview, folder, shown))
    for event in previews:
        event.failure(lambda: ("", gr.Button(visible=False), ""), None, shown)
    confirm.click(take, previewed, shown)
