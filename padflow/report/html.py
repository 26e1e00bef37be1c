"""Renders the pages. Everything that they show is inside them, and users' text is always escaped."""

import base64
from typing import Any

from padflow.core.templates import render_template
from padflow.report import words


def data_url(content: bytes, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def render(template: str, **values: Any) -> bytes:
    values["words"] = words
    return render_template("padflow.report", f"templates/{template}", values, filters={"data_url": data_url}).encode()
