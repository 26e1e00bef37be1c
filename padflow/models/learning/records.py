"""What a model is given to learn from, and what it reports back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

    from padflow.models.learning.examples import Examples
    from padflow.store.feature_files import FeatureFile


class Example(NamedTuple):
    """A video as a model may know it: by content, never by id, path or subject."""

    digest: str
    bona_fide: bool
    variant: str
    feature_digest: str
    dataset: int = 0
    """a number that the videos of one dataset share"""


@dataclass(frozen=True, kw_only=True)
class Training:
    train: Examples
    dev: Examples
    seed: int
    folder: Path
    """empty; whatever is written here is the trained model"""
    checkpoint: Path
    """a file that outlives a kill, and is removed once the model is trained"""
    feature_files: Mapping[Example, FeatureFile]
    """`feature_files[video].table(columns)` has the columns besides its pictures"""
    cached: Callable[[str, Example, str, Callable[[], pa.Table]], pa.Table]
    """`cached(name, video, key, make)` is the table that `make` gives. It is kept for as long as a run uses it, so
    that folds, other settings and a run after a kill share it. `key` must cover all of its inputs."""
    data_seed: int
    """the seed for making `cached` tables; `seed` is for the training itself"""
    labels_only: bool = False
    """whether the audit asks it to learn from the labels of `train` alone, and from no data that it makes itself"""


class ValidationResult(NamedTuple):
    """The result of one validation pass over dev."""

    step: int
    train_loss: float
    dev_loss: float
    dev_auc: float

    @property
    def merit(self) -> tuple[float, float]:
        """Dev sets the threshold afterwards, so ranking comes first. The loss settles ties, common in small sets."""
        return self.dev_auc, -self.dev_loss

    def describe(self) -> str:
        return f"loss {self.train_loss:.3f}, dev AUC {self.dev_auc:.3f}"


@dataclass(frozen=True)
class Fitted:
    parameters: int = 0
    """how many numbers were learned"""
    history: Sequence[ValidationResult] = ()
