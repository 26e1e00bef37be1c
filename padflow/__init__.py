"""padflow: from a folder of face videos to a versioned anti-spoofing dataset, detectors and a report."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

from padflow.core.errors import PadflowError
from padflow.core.versions import PACKAGE as __version__  # noqa: N811

if TYPE_CHECKING:
    from padflow.live.watcher import Watcher
    from padflow.store.reader import Store

__all__ = ["PadflowError", "Watcher", "__version__", "open"]


def open(project: str | PathLike[str] = ".") -> Store:
    """Open a project's store for reading."""
    from padflow.core.project import Project
    from padflow.store.reader import Store

    return Store(Project.at(project))


def __getattr__(name: str) -> type[Watcher]:
    """`Watcher` is imported on first use, since it brings OpenCV and FFmpeg."""
    if name != "Watcher":
        raise AttributeError(f"module 'padflow' has no attribute {name!r}")
    from padflow.live.watcher import Watcher

    return Watcher
