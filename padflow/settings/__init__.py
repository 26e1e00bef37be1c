"""The schema of `params.yaml`. `padflow.settings.file` reads and writes it."""

import os
from typing import Literal

from pydantic import Field, NonNegativeInt, field_validator

from padflow.core.project import STAGES
from padflow.settings.bitrate import BitrateSettings
from padflow.settings.datasets import DatasetSettings, IngestSettings, ProtocolSettings
from padflow.settings.evaluation import EvaluationSettings
from padflow.settings.execution import ExecutionSettings
from padflow.settings.features import FeatureSettings
from padflow.settings.section import Section
from padflow.settings.simulator import PrintSettings, ReplaySettings
from padflow.settings.training import TrainingSettings


class VariantSettings(Section):
    replay: ReplaySettings = ReplaySettings()
    print: PrintSettings = PrintSettings()
    bitrate: BitrateSettings = BitrateSettings()
    extra: tuple[str, ...] = ()
    """your own variant plug-ins"""


class Settings(Section):
    seed: NonNegativeInt = 0
    """with a video's content, it decides every random choice"""
    datasets: dict[str, DatasetSettings] = Field(default={"main": DatasetSettings()}, min_length=1)
    ingest: IngestSettings = IngestSettings()
    protocols: dict[str, ProtocolSettings] = Field(default={"main": ProtocolSettings()}, min_length=1)
    """the experiments, by name; the first gives the report's headline"""
    variants: VariantSettings = VariantSettings()
    features: FeatureSettings = FeatureSettings()
    models: tuple[str, ...] = ("summary-gru", "em")
    """also sf, cf, df, lbp, lbp-top, sbp, sbp-top, robust"""
    training: TrainingSettings = TrainingSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    received: Literal["features", "videos"] | None = None
    """set by `padflow init --from`: the rows and splits are a package's, and work starts from these"""
    execution: ExecutionSettings = ExecutionSettings()

    @property
    def stages(self) -> tuple[str, ...]:
        return STAGES[STAGES.index("train") :] if self.received == "features" else STAGES

    @property
    def model_files(self) -> tuple[str, ...]:
        """The settings that may name a pretrained model's file or folder, rather than one on the hub."""
        named = (self.features.detector, self.training.summary_gru.backbone, self.training.robust.backbone)
        return tuple(os.path.expanduser(name) for name in named)  # noqa: PTH111

    @field_validator("models")
    @classmethod
    def _each_once(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.lower() for name in models))
