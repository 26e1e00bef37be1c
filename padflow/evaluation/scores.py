"""The scores of one split, with what is needed to judge them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from padflow.core.records import ATTACK, BONA_FIDE

if TYPE_CHECKING:
    import pandas as pd

Array: TypeAlias = NDArray[Any]

UNTYPED = ATTACK
"""The type of an attack that was given none."""


@dataclass(frozen=True, eq=False)
class Scores:
    """One entry per video. Higher means bona fide, and NaN means that the video has no score."""

    values: Array
    is_bona_fide: Array
    attack_types: Array

    def __post_init__(self) -> None:
        lengths = {len(self.values), len(self.is_bona_fide), len(self.attack_types)}
        if len(lengths) > 1:
            raise ValueError(f"values, is_bona_fide and attack_types differ in length: {sorted(lengths)}")

    @classmethod
    def of(cls, rows: pd.DataFrame) -> Self:
        """From a table with the columns `score`, `label` and `attack_type`."""
        return cls(
            rows["score"].to_numpy(float),
            (rows["label"] == BONA_FIDE).to_numpy(bool),
            rows["attack_type"].replace("", UNTYPED).to_numpy(object),
        )

    @cached_property
    def scored(self) -> Array:
        return ~np.isnan(self.values)

    @cached_property
    def bona_fide(self) -> Array:
        """Sorted, without NaN."""
        return np.sort(self.values[self.scored & self.is_bona_fide])

    @cached_property
    def attacks(self) -> Array:
        """Sorted, without NaN."""
        return np.sort(self.values[self.scored & ~self.is_bona_fide])

    @cached_property
    def by_type(self) -> dict[str, Array]:
        """The sorted scores of each attack type that has any."""
        groups: dict[str, list[float]] = {}
        attack = self.scored & ~self.is_bona_fide
        for name, value in zip(self.attack_types[attack].tolist(), self.values[attack].tolist(), strict=True):
            groups.setdefault(name, []).append(value)
        return {name: np.sort(groups[name]) for name in sorted(groups)}

    @property
    def unscored(self) -> dict[str, int]:
        missing = self.is_bona_fide[~self.scored]
        return {BONA_FIDE: int(missing.sum()), ATTACK: int((~missing).sum())}

    def with_unscored_rejected(self) -> Self:
        return replace(self, values=np.where(self.scored, self.values, -np.inf))

    @property
    def has_both_classes(self) -> bool:
        return len(self.bona_fide) > 0 and len(self.attacks) > 0
