"""Renders the pages. Everything that they show is inside them, and users' text is always escaped."""

import base64
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from padflow.report import words


def data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("padflow.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = data_url
    return environment.get_template(template).render(words=words, **values).encode()
