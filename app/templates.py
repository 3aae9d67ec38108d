"""The HTML templates in assets/. Whatever is put into them is escaped."""

from typing import Any

import jinja2

from fieldmark import assets

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(assets.DIRECTORY), autoescape=True, trim_blocks=True
)
_templates.filters["grouped"] = "{:,.0f}".format
_templates.filters["percent"] = "{:.0%}".format


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)
