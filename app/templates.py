"""The templates in assets/. Whatever is put into an HTML one is escaped."""

from typing import Any

import jinja2

from fieldmark import assets
from fieldmark.store.boxes import spoken
from fieldmark.store.words import counted

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(assets.DIRECTORY / "templates"),
    autoescape=jinja2.select_autoescape(),
    trim_blocks=True,
)
_templates.filters["counted"] = counted
_templates.filters["spoken"] = spoken
_templates.filters["grouped"] = "{:,.0f}".format
_templates.filters["percent"] = "{:.0%}".format


def render(template: str, /, **values: Any) -> str:
    return render_file(f"{template}.html", **values)


def render_file(name: str, /, **values: Any) -> str:
    return _templates.get_template(name).render(values)
