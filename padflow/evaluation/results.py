"""The evaluate stage's results, as stored in `store/scores/results.json`. None means that a value is undefined."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

from padflow.core.project import SCORES

RESULTS = f"{SCORES}/results.json"
VIDEO_SCORES = f"{SCORES}/scores.parquet"
DECISIONS = f"{SCORES}/decisions.parquet"
THRESHOLDS = f"{SCORES}/thresholds.parquet"
HEADS = f"{SCORES}/heads.parquet"
AUDIT_OF_DATA = f"{SCORES}/audit-data.json"
AUDIT_OF_MODELS = f"{SCORES}/audit-models.json"

Number = Annotated[float | None, AfterValidator(lambda value: None if value is None or math.isnan(value) else value)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"


class Estimate(Record):
    """A mean over folds and seeds, their standard deviation, and the mean's 95% interval."""

    mean: Number = None
    sd: Number = None
    low: Number = None
    high: Number = None

    def flat(self, name: str) -> dict[str, float | None]:
        """`name`, and whichever of `name_sd`, `name_low` and `name_high` it has."""
        spread = self.model_dump(exclude={"mean"}, exclude_none=True)
        return {name: self.mean} | {f"{name}_{part}": value for part, value in spread.items()}


class RunResult(Record):
    fold: str
    seed: int
    threshold: Number
    own_threshold: bool = False
    """whether the model brought it, so that dev did not set it"""
    metrics: Mapping[str, Number]


class BitratePoint(Record):
    target_kbps: int | None
    """None for the original videos"""
    achieved_kbps: Number
    auc: Estimate
    hter: Estimate


class ModelResult(Record):
    metrics: dict[str, Estimate]
    apcer_by_type: dict[str, Estimate]
    too_few_attacks: list[int]
    """the APCER limits, in percent, that a single accepted attack of some type would exceed"""
    unscored: dict[str, int]
    """test videos without a score, by class"""
    runs: list[RunResult]
    bitrate: list[BitratePoint]

    @property
    def brings_threshold(self) -> bool:
        return any(run.own_threshold for run in self.runs)


class Difference(Record):
    model: str
    minus: str
    metrics: dict[str, Estimate]


class Counts(Record):
    """The size of a split. A subject or video that is in this split in several folds counts once."""

    subjects: int
    bona_fide: int
    attack: int
    attacks: str
    """real, simulated, or "real and simulated" where folds differ"""
    datasets: list[str]


class Experiment(Record):
    """The folds of one protocol whose test attacks are of one kind, so that real and simulated are never pooled."""

    protocol: str
    attacks: str
    folds: list[str]
    splits: dict[str, Counts]
    models: dict[str, ModelResult]
    chosen: dict[str, str]
    """the model that each fold's dev split chose"""
    best_on_dev: str | None
    """the key in `models` of the model that the headline reports"""
    differences: list[Difference]
    messages: list[str]


class Results(Record):
    sample_clips: bool
    resamples: int
    experiments: list[Experiment]


def read_results(path: Path) -> Results:
    return Results.model_validate_json(path.read_bytes())
