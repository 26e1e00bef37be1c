"""Detectors that were trained elsewhere, and are described under `external` in the settings."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from padflow.core.errors import PadflowError
from padflow.models import Model, Network
from padflow.settings.external import ExternalSettings

if TYPE_CHECKING:
    from padflow.models.learning.records import Fitted, Training
    from padflow.store.split import Split


class External(Model):
    needs_training = False
    seconds_per_video = 0.0

    def __init__(self, name: str, settings: ExternalSettings, project_root: Path | None) -> None:
        self.name, self.settings = name, settings
        self.path = (project_root or Path()) / Path(settings.file).expanduser()

    def own_threshold(self, split: Split) -> float | None:
        return self.settings.threshold

    def fit(self, training: Training) -> Fitted:
        raise PadflowError(f"{self.name} was trained elsewhere, and padflow cannot train it.")

    def export_onnx(self, folder: Path, path: Path) -> None:
        raise PadflowError(f"{self.name} comes from {self.path}, and is not padflow's to export.")


class ScoreTable(External):
    def pooling(self) -> str:
        return "the number that its table gives"

    def load(self, folder: Path) -> Network:
        raise PadflowError(f"{self.name} is a table of scores, so it cannot score other files.")
