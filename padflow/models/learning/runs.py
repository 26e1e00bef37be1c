"""A run: one model, trained on one fold from one seed."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.keys import key_of, owned_name, seed_of
from padflow.core.project import MODELS, Project
from padflow.core.records import ATTACK, BONA_FIDE, LABELS, RAW, USABLE
from padflow.core.versions import ALGORITHMS
from padflow.models import Model, load_model
from padflow.models.learning.embeddings import Embeddings, VideoPictures
from padflow.models.learning.examples import Examples
from padflow.models.learning.records import Example, Fitted, Training
from padflow.settings.datasets import TEST_ONLY
from padflow.store.feature_files import FeatureFile
from padflow.store.pack import pack
from padflow.store.parquet import DamagedFileError, read_table, table_bytes
from padflow.store.written import write_recorded

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

    from padflow.settings import Settings
    from padflow.store.reader import Store
    from padflow.store.split import Split

Inputs = Sequence[tuple[Example, FeatureFile]]
"""Videos with their feature files, in the order of their digests."""


@dataclass(frozen=True, eq=False)
class TrainingRun:
    name: str
    model: Model
    code: str
    """stands for the version of a plug-in from outside"""
    split: Split
    project_seed: int
    seed: int
    """which of `training.seeds` it is, from 0"""
    train: Inputs
    dev: Inputs
    labels_only: bool

    @cached_property
    def key(self) -> str:
        """The cache key. It depends only on content: not on the name of a fold, subject or file, nor on test."""
        examples = [[example for example, _ in inputs] for inputs in (self.train, self.dev)]
        backbone = self.model.backbone and [self.model.backbone.identity, self.model.backbone.augmented_views]
        recipe = [self.name, self.code, self.model.recipe(), backbone, ALGORITHMS["models"]]
        return key_of(recipe, self.project_seed, self.seed, examples)

    @property
    def folder(self) -> str:
        return f"{MODELS}/{plugins.split_option(self.name)[0]}/{self.key}"

    def wanted(self, *, train: bool) -> list[VideoPictures]:
        """The embeddings that it needs of train, or else of dev."""
        views = self.model.backbone.augmented_views if self.model.backbone and train else 0
        return [VideoPictures(e.digest, file, views) for e, file in (self.train if train else self.dev)]


def plan_runs(
    store: Store, settings: Settings, splits: Sequence[Split], *, labels_only: bool = False
) -> Iterator[TrainingRun]:
    """By model, then fold, then seed. A fold that cannot be learned from is refused.

    With `labels_only`, a model learns from the rows that count, and from no data of its own.
    """
    root = store.project.root
    test_only = {name for name, protocol in settings.protocols.items() if protocol.kind == TEST_ONLY}
    for name in settings.models:
        model, code = load_model(name, settings, root), settings.plugin_key("models", name, root)
        # A fold that only tests has nothing to learn from.
        for split in (s for s in splits if not (model.needs_training and s.protocol in test_only)):
            train, dev = (_inputs(store, model, split, part, labels_only) for part in ("train", "dev"))
            for seed in range(settings.training.seeds):
                yield TrainingRun(name, model, code, split, settings.seed, seed, train, dev, labels_only)


def fit(run: TrainingRun, project: Project, folder: Path, checkpoint: Path) -> tuple[Fitted, set[str]]:
    """Train into the empty `folder`, going on from `checkpoint` if a killed run left one.

    Also returns the paths of the cached tables that the model used.
    """
    if not run.model.needs_training:
        return Fitted(), set()
    used = set()

    def cached(name: str, video: Example, key: str, make: Callable[[], pa.Table]) -> pa.Table:
        used.add(path := f"{MODELS}/{name}/{owned_name(video.digest, key)}.parquet")
        with suppress(DamagedFileError):
            return read_table(project / path)
        write_recorded(project, path, table_bytes(make()))
        return read_table(project / path)

    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    training = Training(
        train=_examples(run, project, train=True),
        dev=_examples(run, project, train=False),
        seed=seed_of(run.project_seed, "training", run.seed),
        folder=folder,
        checkpoint=checkpoint,
        feature_files=dict([*run.train, *run.dev]),
        cached=cached,
        data_seed=seed_of(run.project_seed, run.seed),
        labels_only=run.labels_only,
    )
    fitted = run.model.fit(training)
    checkpoint.unlink(missing_ok=True)
    return fitted or Fitted(), used


def _examples(run: TrainingRun, project: Project, *, train: bool) -> Examples:
    inputs, model = run.train if train else run.dev, run.model
    if model.backbone:
        wanted = run.wanted(train=train)
        embeddings = Embeddings(model.backbone, model.feature, run.project_seed, MODELS, wanted)
        arrays = pack(embeddings.read(project, wanted), project.tmp_dir).arrays
    else:
        arrays = pack((file.stream_images() for _, file in inputs), project.tmp_dir).arrays
    examples = Examples([example for example, _ in inputs], arrays)
    if len(set(examples.labels)) < len({example.bona_fide for example, _ in inputs}):
        raise PadflowError(
            f'{run.name} cannot be trained: the feature "{model.feature}" has pictures of only one class, or none, in '
            f"the {'train' if train else 'dev'} split. Check that the feature emits rows for these videos."
        )
    return examples


def _inputs(store: Store, model: Model, split: Split, part: str, labels_only: bool) -> Inputs:
    if not model.needs_training:
        return []
    rows = split.counted(part) if labels_only else model.learns_from(split, part)
    usable = rows[rows["status"].isin(USABLE)]
    needed = [BONA_FIDE] if part == "train" and model.makes_own_attacks and not labels_only else LABELS
    if not set(usable["label"]).issuperset(needed):
        where = f'The {part} split of protocol "{split.protocol}" (fold "{split.fold}")'
        raise PadflowError(f"{where} {_what_is_lacking(split.rows(part), rows, usable)}")
    inputs = []
    numbers = {name: n for n, name in enumerate(usable.sort_values(["digest", "dataset"])["dataset"].unique())}
    columns = (usable[name].tolist() for name in ("video_id", "digest", "label", "variant", "dataset"))
    for video_id, digest, label, variant, dataset in zip(*columns, strict=True):
        file = store.file(video_id, model.feature)
        example = Example(digest, label == BONA_FIDE, variant, file.digest, numbers[dataset])
        inputs.append((example, file))
    return sorted(inputs, key=lambda pair: pair[0])


def _what_is_lacking(everything: pd.DataFrame, counted: pd.DataFrame, usable: pd.DataFrame) -> str:
    raw = everything[everything["variant"] == RAW]
    if raw.empty:
        return (
            "has no videos, so there are too few subjects. Train, dev and test each need their own: add videos of "
            "more people, or set `models: []` to build the dataset without training."
        )
    if not (raw["label"] == BONA_FIDE).any():
        return "has only attacks, and a model needs both classes. Add bona fide videos of its subjects."
    lacking = next(label for label in (ATTACK, BONA_FIDE) if label not in set(usable["label"]))
    lost = counted[counted["label"] == lacking]
    if lost.empty and raw["status"].isin(USABLE).any():
        return (
            "has only bona fide videos, and a model needs both classes. Add attack videos of its subjects, or set "
            "variants.replay.per_video to 1 or more to simulate them."
        )
    lost, kind = (raw, "video") if lost.empty else (lost, f"{lacking} video")
    first = lost.iloc[0]
    return (
        f"has no usable {kind}: of its {len(lost)}, {first['path']} is {first['status']} ({first['reason']}). "
        "Replace these videos or add more subjects; `padflow status` lists them."
    )
