"""padflow: from a folder of face videos to a versioned anti-spoofing dataset, detectors and a report."""

from __future__ import annotations

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from padflow.core.errors import PadflowError as PadflowError
from padflow.core.errors import explain_missing_package
from padflow.core.versions import PACKAGE as __version__  # noqa: N811

if TYPE_CHECKING:
    from padflow.store.reader import Store

# The public names by module. Each is imported on first use, since most bring NumPy, OpenCV or FFmpeg.
_PUBLIC = {
    "core.records": ["Box", "Source"],
    "datasets": ["Entry", "Tree"],
    "features.tracking": ["Tracker"],
    "live.detector": ["Detector"],
    "live.watcher": ["Watcher"],
    "media.decode": ["Decoding"],
    "media.encode": ["Encoder", "encoder_id"],
    "media.faces": ["load_detector"],
    "media.frames": ["Frame"],
    "models": ["Model"],
    "models.families.crop_network": ["CropNetwork"],
    "models.learning.records": ["Fitted"],
    "models.serving.decisions": ["Sliding", "WholeVideo"],
    "settings.simulator": ["ReplaySettings"],
    "variants": ["Planned", "Rendered"],
    "variants.augmentation": ["SimulateAttack"],
    "variants.simulator.still": ["simulate_still"],
}
__all__ = ["PadflowError", "__version__", "open"]
__all__ += [name for names in _PUBLIC.values() for name in names]


def open(project: str | PathLike[str] = ".") -> Store:
    """Open a project's store for reading."""
    with explain_missing_package():
        from padflow.core.project import Project
        from padflow.stages.on_demand import StoreWithSources

    return StoreWithSources(Project.at(project))


def __getattr__(name: str) -> Any:
    for module, names in _PUBLIC.items():
        if name in names:
            with explain_missing_package():
                return getattr(import_module(f"padflow.{module}"), name)
    raise AttributeError(f"module 'padflow' has no attribute {name!r}")
