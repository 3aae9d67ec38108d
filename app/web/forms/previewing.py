"""A form that shows what a file would bring, and takes it in on one more click."""

from collections.abc import Callable, Mapping
from pathlib import Path

import gradio as gr

from fieldmark.app.project import Project
from fieldmark.app.screens import data, previews, sources
from fieldmark.app.web.parts import errors_on_screen, panel

Fields = Mapping[str, str]


def build(
    project: Project,
    upload: gr.UploadButton,
    preview: Callable[[Path, Fields], str],
    take: Callable[[Path, Fields, str | None], str],
    *,
    is_local: bool = False,
) -> tuple[gr.HTML, Callable[[str], str]]:
    """Returns the form, and what opens it for a source's handle."""
    form, store = panel(), project.store

    def answer(fields: Fields, annotator: str | None = None) -> str:
        if fields.get("do") == "close":
            return ""
        with errors_on_screen():
            source = sources.locate(store, fields.get("source", ""), is_local=is_local)
            if fields.get("do") == "take" and previews.is_previewed(fields):
                return data.done(store, take(source, fields, annotator))
            return preview(source, fields)

    def open_for(handle: str) -> str:
        return answer({"source": handle})

    def uploaded(file: str) -> str:
        with errors_on_screen():
            return open_for(sources.keep_upload(store, file))

    def submitted(event: gr.EventData, request: gr.Request) -> str:
        return answer(event.fields, request.username)

    upload.upload(uploaded, upload, form)
    form.submit(submitted, None, form, show_progress="minimal", trigger_mode="multiple")
    return form, open_for
