"""Independent random streams, one for each purpose, so that drawing more from one does not change another."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from padflow.core.keys import seed_of

T = TypeVar("T")


class Sampler:
    """Samples from the random stream of one seed and purpose."""

    def __init__(self, seed: int, purpose: str) -> None:
        self.rng = np.random.default_rng(seed_of(seed, purpose))

    def uniform(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def symmetric(self, reach: float) -> float:
        return self.uniform(-reach, reach)

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.rng.random()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def sometimes(self, share: float, low: float, high: float, otherwise: float = 0.0) -> float:
        value = self.uniform(low, high)
        return value if self.chance(share) else otherwise

    def integer(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def choice(self, options: Sequence[T]) -> T:
        return options[self.integer(0, len(options) - 1)]
