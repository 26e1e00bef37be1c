"""The schema of `params.yaml`. `padflow.settings.file` reads and writes it."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, NonNegativeInt, field_validator

from padflow.core.keys import key_of
from padflow.core.plugins import Kind, built_in, code_of, find, split_option
from padflow.core.spelling import name_key
from padflow.settings.bitrate import BitrateSettings
from padflow.settings.datasets import DatasetSettings, IngestSettings, ProtocolSettings
from padflow.settings.evaluation import EvaluationSettings
from padflow.settings.execution import ExecutionSettings
from padflow.settings.external import ExternalSettings
from padflow.settings.features import FeatureSettings
from padflow.settings.section import Section
from padflow.settings.simulator import MaskSettings, PrintSettings, ReplaySettings
from padflow.settings.training import TrainingSettings


class VariantSettings(Section):
    simulate: Literal["needed", "all"] = "needed"
    """needed simulates attacks only in splits that have too few real ones"""
    max_simulated_frames: Annotated[int, Field(ge=2)] | None = 75
    """of a longer video, only so many frames are simulated, from its first face on; null is all"""
    max_simulated_side: Annotated[int, Field(ge=64)] | None = 1920
    """a larger video or still is scaled down to this many pixels on its longer side first; null keeps its size"""
    replay: ReplaySettings = ReplaySettings()
    print: PrintSettings = PrintSettings()
    mask: MaskSettings = MaskSettings()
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
    models: tuple[str, ...] = ("robust", "summary-gru", "em")
    """also pretrained, finetune, sf, cf, df, lbp, lbp-top, sbp, sbp-top, and any name under external"""
    external: dict[str, ExternalSettings] = Field(default_factory=dict)
    """detectors that were trained elsewhere, such as {mini: {onnx: mini.onnx}, theirs: {scores: theirs.csv}}"""
    training: TrainingSettings = TrainingSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    plugins: dict[str, dict[str, JsonValue]] = Field(default_factory=dict)
    """your plug-ins' own settings, each under its plug-in's name"""
    received: Literal["features", "videos"] | None = None
    """set by `padflow init --from`: the rows and splits are a package's, and work starts from these"""
    execution: ExecutionSettings = ExecutionSettings()

    def for_plugin(self, name: str) -> Self:
        """With no other plug-in's own settings, since the keys of its results do not cover those."""
        own = {key: value for key, value in self.plugins.items() if name_key(key) == name_key(split_option(name)[0])}
        return self.model_copy(update={"plugins": own}) if own != self.plugins else self

    def plugin_key(self, kind: Kind, name: str, project_root: Path | None) -> str:
        """What stands for an outside plug-in in a key: its code and its own settings. Empty for a built-in one."""
        if kind == "models" and name in self.external:
            return ""
        code, own = code_of(find(kind, name, project_root)), self.for_plugin(name).plugins
        return "" if code is None else key_of(code.key, own) if own else code.key

    @property
    def model_files(self) -> tuple[str, ...]:
        """The settings that may name a pretrained model's file or folder, rather than one on the hub."""
        training = self.training
        models = (training.summary_gru, training.robust, training.pretrained, training.finetune)
        files = (*(model.backbone for model in models), *(model.file for model in self.external.values()))
        named = dict.fromkeys((self.features.detector, *files, training.pretrained.weights))
        return tuple(os.path.expanduser(name) for name in named if name)  # noqa: PTH111

    @field_validator("models")
    @classmethod
    def _each_once(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name.lower() for name in models))

    @field_validator("external")
    @classmethod
    def _new_names(cls, external: dict[str, ExternalSettings]) -> dict[str, ExternalSettings]:
        named = {name.lower(): own for name, own in external.items()}
        if len(named) < len(external):
            raise ValueError("two names differ only by case. Rename one of them.")
        for name in named:
            if name in built_in("models") or not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,49}", name):
                raise ValueError(f'"{name}" is a built-in model, or is not letters, digits and hyphens. Rename it.')
        return named
