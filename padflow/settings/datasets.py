"""Settings of the ingest stage: where the videos are, and how they are split."""

from pathlib import PurePath
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, PositiveFloat, field_validator, model_validator

from padflow.settings.section import Section

# YAML reads `0`, `true` and `2024` as numbers and booleans, even where they are names.
Word = Annotated[str, BeforeValidator(lambda given: str(given) if isinstance(given, int | float) else given)]
Label = Literal["bona_fide", "attack"]
Share = Annotated[float, Field(gt=0, lt=1)]
CROSS_DATASET = ("cross", "leave-one-out")
TEST_ONLY = "test-only"


class DatasetSettings(Section):
    kind: str = "folder"
    """or a research set, such as oulu-npu, casia-fasd or celeba-spoof, or a plug-in of yours"""
    path: Word = "data"
    """relative to the project, or absolute; only ever read"""
    table: str = "videos.csv"
    """the list of videos inside a folder dataset, if it has one; videos.xlsx is found too"""
    encoding: str | None = None
    """of that table, if it is not Unicode: cp1252, cp1251, gbk and so on"""
    labels: dict[Word, Label] = Field(default_factory=dict)
    """your own words for the labels, such as {0: attack, 1: bona_fide}"""
    default_label: Label | None = None
    """of videos that are given no label"""
    subjects: Literal["given", "one-per-video"] = "given"
    """one-per-video declares that no person is in two videos"""
    pictures: Literal["auto", "frames", "stills"] = "auto"
    """whether a folder of pictures is one video's frames or separate stills"""
    rotations: dict[str, Literal[0, 90, 180, 270]] = Field(default_factory=dict)
    """degrees clockwise, in place of the file's tag, by path or pattern"""
    boxes: Literal["detector", "dataset"] = "detector"
    """dataset uses a research set's own face boxes"""
    options: dict[str, JsonValue] = Field(default_factory=dict)
    """for a plug-in of yours"""

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f'"{encoding}" is not a text encoding. Write one such as cp1252, cp1251 or gbk.') from None
        return encoding

    @field_validator("table")
    @classmethod
    def _inside_the_dataset(cls, table: str) -> str:
        # DVC watches the dataset's folder, and would miss a change to a table elsewhere.
        if PurePath(table).is_absolute() or ".." in PurePath(table).parts:
            raise ValueError(f'"{table}" must lie inside the dataset\'s folder, and be named relative to it.')
        return table


class IngestSettings(Section):
    max_seconds: PositiveFloat | None = None
    """use only the start of each video"""


class ProtocolSettings(Section):
    kind: Literal["auto", "holdout", "kfold", "official", "leave-one-out", "cross", "test-only"] = "auto"
    """auto (the data's splits, else holdout), holdout, kfold, official, leave-one-out, cross or test-only"""
    datasets: tuple[Word, ...] = ()
    """those that take part, or the sources of cross; [] is all"""
    test_share: Share = 0.2
    """of the subjects"""
    dev_share: Share = 0.2
    """of the subjects that are not in test"""
    folds: int = Field(5, ge=2, le=100)
    """for kfold"""
    official: Word | None = None
    """for official: which of the dataset's protocols, such as 1 to 4 of oulu-npu"""
    targets: tuple[Word, ...] = ()
    """for cross: the datasets to test on"""
    target_videos: Literal["all", "test"] = "all"
    """for cross and leave-one-out: a whole target, or only its test split"""
    source_test: Literal["unused", "train"] = "unused"
    """for cross and leave-one-out: what becomes of the sources' test subjects"""
    test_attacks: tuple[Word, ...] = ()
    """attack types to test on; [] is all"""
    train_attacks: tuple[Word, ...] = ()
    """attack types in train and dev; [] is all"""

    @property
    def is_cross_dataset(self) -> bool:
        return self.kind in CROSS_DATASET

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        readers = {
            "folds": ("kfold",),
            "official": ("official",),
            "targets": ("cross",),
            "target_videos": CROSS_DATASET,
            "source_test": CROSS_DATASET,
        }
        for key, kinds in readers.items():
            if self.kind not in kinds and getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"{key} has no effect with kind: {self.kind}. Set kind: {' or '.join(kinds)}.")
        if self.kind == "cross" and not self.targets:
            raise ValueError("kind: cross needs the datasets to test on, such as targets: [casia-fasd].")
        if both := sorted(set(self.datasets) & set(self.targets)):
            raise ValueError(f'"{both[0]}" is both a source and a target. Remove it from datasets or from targets.')
        return self
