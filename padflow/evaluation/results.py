"""The evaluate stage's results, as stored in `store/scores/results.json`. None means that a value is undefined."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from padflow.core.errors import PadflowError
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

    @staticmethod
    def of(values: Iterable[float | None], interval: tuple[float, float] = (math.nan, math.nan)) -> "Estimate":
        known = [value for value in values if value is not None and not math.isnan(value)]
        if not known:
            return Estimate()
        return Estimate(
            mean=fmean(known), sd=stdev(known) if len(known) > 1 else None, low=interval[0], high=interval[1]
        )

    def flat(self, name: str) -> dict[str, float | None]:
        """`name`, and whichever of `name_sd`, `name_low` and `name_high` it has."""
        spread = self.model_dump(exclude={"mean"}, exclude_none=True)
        return {name: self.mean} | {f"{name}_{part}": value for part, value in spread.items()}


class RunMetrics(Record):
    fold: str
    seed: int
    threshold: Number
    own_threshold: bool = False
    """whether the threshold came with the model instead of from dev"""
    metrics: Mapping[str, Number]


class BitratePoint(Record):
    """The copies at one rate, and the same videos as they were."""

    target_kbps: int
    videos: int
    """the pairs that are compared"""
    without_copy: int
    unscored: int
    """pairs in which the copy or its source has no score"""
    achieved_kbps: Number
    auc: Estimate
    hter: Estimate
    source_kbps: Number
    source_auc: Estimate
    source_hter: Estimate


class ModelResult(Record):
    metrics: dict[str, Estimate]
    apcer_by_type: dict[str, Estimate]
    too_few_attacks: list[int]
    """the APCER limits, in percent, that a single accepted attack of some type would exceed"""
    unscored: dict[str, int]
    """test videos without a score, by class"""
    runs: list[RunMetrics]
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
    scored_bona_fide: int
    scored_attack: int
    """these two count the videos that every model scored; in train, they count all videos"""
    attacks: str
    """real, simulated, "real and simulated" where folds differ, or none for an empty split"""
    datasets: list[str]

    @property
    def all_scored(self) -> bool:
        return (self.scored_bona_fide, self.scored_attack) == (self.bona_fide, self.attack)


class Choice(Record):
    """The model that one fold's dev split chose."""

    model: str
    tied: list[str]
    """the others with the same EER and AUC"""
    too_close: list[str]
    """the others whose EER lies within the 95% interval of its own"""


class Experiment(Record):
    """The folds of one protocol whose test attacks are of one kind, so that real and simulated are never pooled."""

    protocol: str
    attacks: str
    folds: list[str]
    splits: dict[str, Counts]
    fold_splits: dict[str, dict[str, Counts]]
    models: dict[str, ModelResult]
    choices: dict[str, Choice]
    """by fold"""
    best_on_dev: str | None
    """a key in `models`"""
    differences: list[Difference]
    messages: list[str]

    @property
    def is_test_only(self) -> bool:
        return not (self.splits["train"].subjects or self.splits["dev"].subjects)

    @property
    def headline_model(self) -> str | None:
        """Without a dev split, the first in the settings that has a threshold. Test never chooses."""
        if not self.is_test_only:
            return self.best_on_dev
        return min(self.models, key=lambda name: not self.models[name].brings_threshold, default=None)

    @property
    def chosen(self) -> dict[str, str]:
        return {fold: choice.model for fold, choice in self.choices.items()}


class Results(Record):
    sample_clips: bool
    resamples: int
    experiments: list[Experiment]


def read_results(path: Path) -> Results:
    try:
        return Results.model_validate_json(path.read_bytes())
    except ValidationError:
        raise PadflowError(f"{RESULTS} is damaged, or is from another version of padflow. Run `padflow run`.") from None
