"""padflow: from a folder of face videos to a versioned anti-spoofing dataset, detectors and a report."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from padflow.core.errors import PadflowError
from padflow.core.versions import PACKAGE as __version__  # noqa: N811

if TYPE_CHECKING:
    from padflow.store.reader import Store

__all__ = ["PadflowError", "__version__", "open"]


def open(project: str | PathLike[str] = ".") -> Store:
    """Open a project's store for reading."""
    from padflow.core.project import Project
    from padflow.store.reader import Store

    return Store(Project.at(project))
