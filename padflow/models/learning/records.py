"""What a model is given to learn from, and what it reports back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from padflow.models.learning.examples import Examples
    from padflow.models.learning.stills import Stills


class Example(NamedTuple):
    """A video as a model may know it: by content, never by id, path or subject."""

    digest: str
    bona_fide: bool
    variant: str
    feature_digest: str


@dataclass(frozen=True, kw_only=True)
class Training:
    train: Examples
    dev: Examples
    seed: int
    folder: Path
    """empty; whatever is written here is the trained model"""
    checkpoint: Path
    """a file that outlives a kill, and is removed once the model is trained"""
    stills: Stills | None = None
    """made from the raw bona fide videos of `train`, for a model with `still_pairs`"""


class Check(NamedTuple):
    """One look at dev."""

    step: int
    train_loss: float
    dev_loss: float
    dev_auc: float

    @property
    def merit(self) -> tuple[float, float]:
        """Dev sets the threshold afterwards, so ranking comes first. The loss settles ties, common in small sets."""
        return self.dev_auc, -self.dev_loss


@dataclass(frozen=True)
class Fitted:
    parameters: int = 0
    """how many numbers were learned"""
    history: Sequence[Check] = ()
