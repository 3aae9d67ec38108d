"""The class list on the Data screen, and the forms that change it."""

from functools import partial
from pathlib import Path

import gradio as gr

from fieldmark.app.editor import ClassId, Editor
from fieldmark.app.project import Project
from fieldmark.app.screens import data, previews
from fieldmark.app.web.forms import previewing
from fieldmark.app.web.forms.previewing import Fields
from fieldmark.app.web.parts import errors_on_screen, heading, live, panel
from fieldmark.store.errors import InputError
from fieldmark.store.words import counted


def build(project: Project) -> None:
    store = project.store
    heading("Classes")
    with gr.Row(equal_height=True):
        new = gr.Textbox(
            label="New class", placeholder="A new class's name", container=False, scale=3
        )
        add = gr.Button("Add class", size="md", min_width=110)
        listing = gr.UploadButton("Load a list", size="md", min_width=110)

    def load(source: Path, fields: Fields, annotator: str | None) -> str:
        column = previews.chosen_columns(fields).get("label_column")
        count = project.editor(annotator).load_classes(source, label_column=column)
        return f"Loaded {counted(count, 'class', 'classes')}."

    previewing.build(project, listing, partial(previews.of_classes, store), load)
    form = panel()
    show = partial(data.class_table, store)
    table = live(show)

    def add_class(name: str, request: gr.Request) -> tuple[str, str, str]:
        with errors_on_screen():
            data.refuse_case_twin(store, name)
            project.editor(request.username).create_class(name)
        return data.done(store, f"Added {name}."), show(), ""

    def open_form(event: gr.EventData) -> str:
        with errors_on_screen():
            return data.class_form(store, ClassId(event.name))

    def submitted(event: gr.EventData, request: gr.Request) -> tuple[str, str]:
        if event.fields.get("do") == "close":
            return "", show()
        with errors_on_screen():
            message = _change(project, project.editor(request.username), event.fields)
        return data.done(store, message), show()

    gr.on([add.click, new.submit], add_class, new, [form, table, new], show_progress="hidden")
    table.edit(open_form, None, form, show_progress="hidden", scroll_to_output=True)
    form.submit(submitted, None, [form, table], show_progress="hidden")


def _change(project: Project, editor: Editor, fields: Fields) -> str:
    own = project.store.state.classes()[ClassId(fields["id"])]
    if own.id != ClassId(fields["id"]):
        raise InputError(f"This class has been merged into {own.name} meanwhile.")
    match fields.get("do"):
        case "delete":
            editor.delete_class(own.id)
            return f"Deleted {own.name}; its images are unlabelled. Undo brings it back."
        case "merge":
            if not fields.get("into"):
                raise InputError(f"Choose the class to merge {own.name} into.")
            into = project.store.state.classes()[ClassId(fields["into"])]
            editor.merge_class(own.id, into=into.id)
            return f"Merged {own.name} into {into.name}. Undo brings it back."
    # A field that was left alone must not take back what was changed elsewhere meanwhile.
    name, parent, description, scientific_name, taxon_id, nothing = (
        None if (text := fields.get(field, "")).split() == fields[f"old_{field}"].split() else text
        for field in ("name", "parent", "description", "scientific_name", "taxon_id", "nothing")
    )
    if name:
        data.refuse_case_twin(project.store, name, besides=own.id)
    editor.edit_class(
        own.id,
        new_name=name,
        description=description,
        parent=parent,
        scientific_name=scientific_name,
        taxon_id=taxon_id,
        nothing=None if nothing is None else bool(nothing),
    )
    return f"Changed {name or own.name}."
