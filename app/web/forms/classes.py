"""The class list on the Data screen, and the form that changes it."""

import html
from collections.abc import Callable
from typing import Any

import gradio as gr

from fieldmark.app.editor import Editor
from fieldmark.app.project import Project
from fieldmark.app.templates import render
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
        chosen = gr.State("")
        with gr.Row():
            name = gr.Textbox(label="Name")
            parent = gr.Textbox(label="Parent, such as a genus")
        description = gr.Textbox(label="How to recognise it", lines=2)
        with gr.Row():
            save = gr.Button("Save changes", variant="primary", size="md")
            delete = gr.Button("Delete class", size="md")
        into = gr.Dropdown(label="Merge into")
        merge = gr.Button("Merge", size="md")

    def show() -> str:
        state = project.state()
        ordered = sorted(state.classes.items(), key=lambda c: (c[1].parent, c[0].casefold()))
        return render("classes", classes=ordered, counts=state.counts)

    table = live(show)

    def open_form(event: gr.EventData) -> tuple[Any, ...]:
        classes = project.state().classes
        info = classes[event.name]
        others = gr.Dropdown(choices=sorted(classes.keys() - {event.name}), value=None)
        return (
            gr.Column(visible=True),
            event.name,
            event.name,
            info.parent,
            info.description,
            others,
        )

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
    on([merge.click], [chosen, into], _merge)
    on([delete.click], [chosen], _delete)


def _add(editor: Editor, name: str) -> str:
    editor.create_class(name)
    return f"Added {name}."


def _load(editor: Editor, path: str) -> str:
    return f"Loaded {editor.load_classes(path):,} classes."


def _save(editor: Editor, name: str, new_name: str, parent: str, description: str) -> str:
    editor.edit_class(name, new_name=new_name, description=description, parent=parent)
    return f"Changed {new_name}."


def _merge(editor: Editor, name: str, into: str | None) -> str:
    editor.merge_class(name, into=into or name)
    return f"Merged {name} into {into}. Undo brings it back."


def _delete(editor: Editor, name: str) -> str:
    editor.delete_class(name)
    return f"Deleted {name}; its images are unlabelled. Undo brings it back."
