"""The detectors. Each module here is a plug-in with `create(settings, option) -> Model`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from padflow.core import plugins

if TYPE_CHECKING:
    from padflow.settings import Settings


@dataclass(frozen=True)
class Model:
    feature: str


def load_model(name: str, settings: Settings, project_root: Path | None = None) -> Model:
    """The model `name`, which may carry an option: `summary-gru@mean`."""
    return plugins.find("models", name, project_root).create(settings, plugins.split_option(name)[1])
