"""Data: classes, import, export, new images and skipped files."""

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.screens import data
from fieldmark.app.templates import render
from fieldmark.app.web.forms import classes, export_form, import_form
from fieldmark.app.web.parts import errors_on_screen, live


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
    gr.Markdown("### Add images")
    zone = gr.File(file_count="multiple", show_label=False, height=130, elem_id="drop-zone")
    outcome = gr.HTML(apply_default_css=False, elem_classes="fieldmark")

    def add(files: list[str]) -> tuple[None, str]:
        with errors_on_screen():
            added, refused = project.add_images(files)
        lines = [f"Added {len(added):,} to the subfolder 'added'."]
        lines += [f"Left out {name}: {reason}" for name, reason in refused.items()]
        return None, render("notices", lines=lines)

    zone.upload(add, zone, [zone, outcome])
