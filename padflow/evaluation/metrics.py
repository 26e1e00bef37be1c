"""Error rates as ISO/IEC 30107-3 names them. A video is accepted when its score is at least the threshold.

Every rate is a fraction, and NaN where the split lacks the class that it needs.
"""

import math
from dataclasses import dataclass

import numpy as np

from padflow.evaluation.scores import Array, Scores

APCER_LIMITS_PERCENT = (10, 5, 1)
LOGIT_FLOOR = 1e-7


@dataclass(frozen=True)
class Metrics:
    apcer: float
    """the APCER of the worst attack type"""
    apcer_by_type: dict[str, float]
    bpcer: float
    acer: float
    hter: float
    eer: float
    """at the split's own equal-error threshold, not at the one given"""
    auc: float


def measure(scores: Scores, threshold: float) -> Metrics:
    by_type = {name: accepted(values, threshold) for name, values in scores.by_type.items()}
    apcer, bpcer = max(by_type.values(), default=math.nan), rejected(scores.bona_fide, threshold)
    eer = hter(scores, eer_threshold(scores))
    return Metrics(apcer, by_type, bpcer, (apcer + bpcer) / 2, hter(scores, threshold), eer, auc(scores))


def accepted(values: Array, threshold: float) -> float:
    return float(np.mean(values >= threshold)) if len(values) and not math.isnan(threshold) else math.nan


def rejected(values: Array, threshold: float) -> float:
    return float(np.mean(values < threshold)) if len(values) and not math.isnan(threshold) else math.nan


def hter(scores: Scores, threshold: float) -> float:
    return (accepted(scores.attacks, threshold) + rejected(scores.bona_fide, threshold)) / 2


def eer_threshold(scores: Scores) -> float:
    """The midpoint between neighbouring scores where pooled acceptance and BPCER are closest.

    Ties go to the threshold with the lower HTER, and then to the higher threshold.
    """
    if not scores.has_both_classes:
        return math.nan
    levels, false_accepts, false_rejects = _error_counts(scores)
    if len(levels) == 1:
        return float(levels[0])
    # Compare the rates as integers over a common denominator, so that ties are exact.
    accepts, rejects = false_accepts[1:] * len(scores.bona_fide), false_rejects[1:] * len(scores.attacks)
    best = np.lexsort((-levels[1:], accepts + rejects, np.abs(accepts - rejects)))[0]
    below, above = levels[best], levels[best + 1]
    return float(max(below / 2 + above / 2, np.nextafter(below, above)))  # adjacent floats have no midpoint


def auc(scores: Scores) -> float:
    """The chance that a bona fide video outscores an attack. A tie counts half."""
    if not scores.has_both_classes:
        return math.nan
    wins = sum(np.searchsorted(scores.attacks, scores.bona_fide, side).sum() for side in ("left", "right"))
    return float(wins / (2 * len(scores.attacks) * len(scores.bona_fide)))


def separation(scores: Scores) -> float:
    """The decidability index d-prime: the gap between the classes' mean scores, in their standard deviations.

    Probabilities are compared as logits, so that a model gains nothing by pressing its scores against 0 and 1.
    """
    classes = [scores.bona_fide, scores.attacks]
    if all(own[0] >= 0 and own[-1] <= 1 for own in classes):
        classes = [np.log(own + LOGIT_FLOOR) - np.log(1 - own + LOGIT_FLOOR) for own in classes]
    bona_fide, attacks = classes
    return float((bona_fide.mean() - attacks.mean()) / math.sqrt((bona_fide.var() + attacks.var()) / 2 + LOGIT_FLOOR))


def bpcer_at_apcer(scores: Scores, percent: int) -> float:
    """The lowest BPCER on the split's own curve with every attack type's APCER at most `percent`."""
    if not scores.has_both_classes:
        return math.nan
    must_reject = max(values[-1 - len(values) * percent // 100] for values in scores.by_type.values())
    return float(np.mean(scores.bona_fide <= must_reject))


def too_few_attacks(scores: Scores, percent: int) -> bool:
    """Whether some type has so few attacks that accepting a single one would exceed `percent`."""
    return min(map(len, scores.by_type.values()), default=0) * percent < 100


def error_curve(scores: Scores) -> tuple[Array, Array]:
    """The share of all attacks accepted, rising from 0 to 1, and the BPCER at each point."""
    _, false_accepts, false_rejects = _error_counts(scores)
    return (
        np.append(0, false_accepts[::-1] / len(scores.attacks)),
        np.append(1, false_rejects[::-1] / len(scores.bona_fide)),
    )


def _error_counts(scores: Scores) -> tuple[Array, Array, Array]:
    """Every distinct score, with the counts of false accepts and false rejects when it is the threshold."""
    levels = np.unique(scores.values[scores.scored])
    return (
        levels,
        len(scores.attacks) - np.searchsorted(scores.attacks, levels),
        np.searchsorted(scores.bona_fide, levels),
    )
