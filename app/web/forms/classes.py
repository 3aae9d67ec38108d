"""The class list on the Data screen, and the form that changes it."""

import html
from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr

from fieldmark.app.editor import ClassId, Editor
from fieldmark.app.project import Project
from fieldmark.app.screens import data
from fieldmark.app.web.parts import errors_on_screen, live


def build(project: Project) -> None:
    gr.Markdown("### Classes")
    with gr.Row(equal_height=True):
        new = gr.Textbox(
            label="New class", placeholder="A new class's name", container=False, scale=3
        )
        add = gr.Button("Add class", size="md", min_width=110)
        listing = gr.UploadButton("Load a list", size="md", min_width=110)
    with gr.Column(visible=False, variant="panel") as form:
        # In the browser, so that an open form outlives the server.
        chosen = gr.Textbox(visible=False)
        with gr.Row():
            name = gr.Textbox(label="Name")
            parent = gr.Textbox(label="Parent, such as a genus")
        description = gr.Textbox(label="How to recognise it", lines=2)
        with gr.Row():
            save = gr.Button("Save changes", variant="primary", size="md")
            delete = gr.Button("Delete class", size="md")
        into = gr.Dropdown(label="Merge into", allow_custom_value=True)
        merge = gr.Button("Merge", size="md")

    show = partial(data.class_table, project.store)
    table = live(show)

    def open_form(event: gr.EventData) -> tuple[Any, ...]:
        with errors_on_screen():
            own = (classes := project.store.state.classes())[ClassId(event.name)]
        others = sorted((other.name, str(other.id)) for other in classes if other != own)
        fields = (str(own.id), own.name, own.parent, own.description)
        return gr.Column(visible=True), *fields, gr.Dropdown(choices=others, value=None)

    def on(triggers: list[Any], inputs: list[Any], change: Callable[..., str]) -> None:
        def handle(request: gr.Request, *values: str) -> tuple[str, gr.Column, str]:
            with errors_on_screen():
                gr.Info(
                    html.escape(change(project.editor(request.username), *values)), 4, title="Saved"
                )
            return show(), gr.Column(visible=False), ""

        gr.on(triggers, handle, inputs, [table, form, new], show_progress="hidden")

    table.edit(
        open_form, None, [form, chosen, name, parent, description, into], show_progress="hidden"
    )
    on([add.click, new.submit], [new], _add)
    on([listing.upload], [listing], _load)
    on([save.click], [chosen, name, parent, description], _save)
    on([merge.click], [chosen, name, into], _merge)
    on([delete.click], [chosen, name], _delete)


def _add(editor: Editor, name: str) -> str:
    editor.create_class(name)
    return f"Added {name}."


def _load(editor: Editor, path: str) -> str:
    return f"Loaded {editor.load_classes(path):,} classes."


def _save(editor: Editor, own: str, name: str, parent: str, description: str) -> str:
    editor.edit_class(ClassId(own), new_name=name, description=description, parent=parent)
    return f"Changed {name}."


def _merge(editor: Editor, own: str, name: str, into: str | None) -> str:
    into = into or own
    editor.merge_class(ClassId(own), into=ClassId(into) if into.isdecimal() else into)
    return f"Merged {name}. Undo brings it back."


def _delete(editor: Editor, own: str, name: str) -> str:
    editor.delete_class(ClassId(own))
    return f"Deleted {name}; its images are unlabelled. Undo brings it back."
