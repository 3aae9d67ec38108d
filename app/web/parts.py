"""Gradio components that several screens use."""

import html
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import gradio as gr

from fieldmark.app.templates import render
from fieldmark.store.errors import FieldmarkError


def scripted(name: str) -> gr.HTML:
    """The markup of assets/NAME.html, brought to life by `mount` in assets/NAME.js."""
    return _with_script(render(name), name)


def live(content: Callable[[], str]) -> gr.HTML:
    """Markup that is made anew when it is shown, and as the project changes."""
    view = _with_script("", "live")
    view.input(content, outputs=view, show_progress="hidden", trigger_mode="always_last")
    return view


def panel(script: str = "panel") -> gr.HTML:
    """A form or a result, filled in by events. Its `submit` brings the form's `fields`."""
    return _with_script("", script)


def heading(text: str) -> gr.HTML:
    return gr.HTML(f"<h2>{text}</h2>", apply_default_css=False, elem_classes="fieldmark")


def _with_script(markup: str, name: str) -> gr.HTML:
    script = f"import('/scripts/{name}.js').then((module) => module.mount(element, trigger));"
    return gr.HTML(markup, js_on_load=script, apply_default_css=False, elem_classes="fieldmark")


@contextmanager
def errors_on_screen() -> Iterator[None]:
    try:
        yield
    except (FieldmarkError, OSError) as error:
        raise gr.Error(html.escape(str(error)), title="Not done", print_exception=False) from error
