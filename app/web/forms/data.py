"""Data: classes, import, export, new images and skipped files."""

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.screens import data
from fieldmark.app.web.forms import classes, export_form, import_form
from fieldmark.app.web.parts import errors_on_screen, heading, live, panel


def build(project: Project, *, is_local: bool) -> None:
    with gr.Row():
        with gr.Column(scale=5):
            classes.build(project)
            _drop_zone(project)
            live(lambda: data.skipped_files(project.store))
        with gr.Column(scale=4):
            import_form.build(project, is_local=is_local)
            export_form.build(project)


def _drop_zone(project: Project) -> None:
    heading("Add images, or a folder of them")
    zone = gr.File(file_count="multiple", show_label=False, height=130, elem_id="drop-zone")
    outcome = panel("dropping")

    def add(files: list[str]) -> tuple[None, str]:
        with errors_on_screen():
            return None, data.added_images(*project.add_images(files))

    zone.upload(add, zone, [zone, outcome]).failure(lambda: None, None, zone)
