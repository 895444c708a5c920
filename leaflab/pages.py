"""Rendering and writing the self-contained HTML reports."""

from base64 import b64encode
from functools import cache
from pathlib import Path

import jinja2

from imaging.output import output_path
from leaflab.version import VERSION


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def write_text(path: Path, text: str, *, root: Path | None = None) -> None:
    """Write a report or a plot. File names in the text may not be valid Unicode."""
    with output_path(path, root=root) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="backslashreplace")


def prepare(*templates: str) -> None:
    """Compile these templates in advance, so that rendering them later is quick."""
    for template in templates:
        _environment().get_template(template)


def data_uri(content: bytes, media_type: str = "image/jpeg") -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_uri"] = data_uri
    environment.globals["leaflab_version"] = VERSION
    return environment
