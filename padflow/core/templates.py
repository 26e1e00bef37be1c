"""Rendering the Jinja templates that come with padflow."""

from collections.abc import Callable, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def render_template(
    package: str,
    path: str,
    values: Mapping[str, Any],
    *,
    filters: Mapping[str, Callable[..., Any]] | None = None,
    trim_blocks: bool = True,
) -> str:
    """`path` is relative to the package. A missing value is an error, and an `.html` template escapes its values."""
    folder, _, name = path.rpartition("/")
    is_html = name.endswith(".html")
    environment = Environment(
        loader=PackageLoader(package, folder),
        undefined=StrictUndefined,
        autoescape=is_html,
        trim_blocks=trim_blocks,
        lstrip_blocks=is_html,
        keep_trailing_newline=not is_html,
    )
    environment.filters.update(filters or {})
    return environment.get_template(name).render(values)
