"""How well a model does on dev while it learns. The evaluate stage computes every figure that is reported."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from padflow.models.learning.records import ValidationResult

DEV_WINDOWS_PER_VIDEO = 6


def check(step: int, train_loss: float, dev_scores: NDArray[Any], dev_labels: NDArray[Any]) -> ValidationResult:
    """`dev_scores` has a probability per video."""
    attacks, bona_fide = np.sort(dev_scores[dev_labels == 0]), dev_scores[dev_labels == 1]
    beaten = attacks.searchsorted(bona_fide, "left") + attacks.searchsorted(bona_fide, "right")  # a tie counts half
    auc = beaten.sum() / (2 * len(attacks) * len(bona_fide))
    return ValidationResult(step, train_loss, balanced_loss(dev_scores, dev_labels), float(auc))


def balanced_loss(scores: NDArray[Any], labels: NDArray[Any]) -> float:
    """Cross-entropy, with both classes weighing the same."""
    scores = np.asarray(scores, np.float64)
    losses = -np.log(np.where(labels == 1, scores, 1 - scores).clip(1e-7))
    return float(np.mean([losses[labels == label].mean() for label in np.unique(labels)]))
