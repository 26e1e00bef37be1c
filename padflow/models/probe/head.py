"""Three logistic regressions, on surface, shapes and meaning, whose logits are averaged.

Fitted as one, the surface's many features would explain the simulator's marks and leave meaning little to learn,
although meaning is what carries over to real devices.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from padflow.core.records import RAW
from padflow.models.learning.examples import Examples
from padflow.models.learning.stills import Stills
from padflow.models.probe.parts import VECTORS, parts_of
from padflow.settings.training import RobustSettings

PICTURES_PER_VIDEO = 8
CLIP_WEIGHT = 0.25
"""of the simulator's clips beside the stills, which are many more and more varied"""
TEMPERATURE = 2.0
"""keeps scores apart where they would all round to 0 or 1"""


class Lesson(NamedTuple):
    embeddings: NDArray[Any]
    labels: NDArray[Any]
    weights: NDArray[Any]
    """each class's sum to the same"""
    marked: NDArray[Any]
    """False for an attack whose surface is a live person's"""


def fit_head(videos: Examples, stills: Stills | None, settings: RobustSettings) -> tuple[NDArray[Any], float, float]:
    """The weights of an embedding, the bias, and the loss on what was learned from."""
    embeddings, labels, weights, marked = map(np.concatenate, zip(*_lessons(videos, stills), strict=True))
    heads = {name: getattr(settings, name) for name in VECTORS}
    shares = sum(head.share for head in heads.values())
    total, bias = np.zeros(embeddings.shape[1]), 0.0
    with threadpool_limits(1):  # a sum's last bits depend on how it is split
        for name, part in parts_of(len(total)).items():
            own = weights * marked if name == "surface" else weights
            slopes, offset = _regress(embeddings[:, part], labels, own, heads[name].penalty)
            total[part] = slopes * heads[name].share / shares / TEMPERATURE
            bias += offset * heads[name].share / shares / TEMPERATURE
        logits = embeddings @ total.astype(np.float32) + bias
    return total, bias, float(np.average(np.logaddexp(0, (1 - 2 * labels) * logits), weights=weights))


def _regress(
    features: NDArray[Any], labels: NDArray[Any], weights: NDArray[Any], penalty: float
) -> tuple[NDArray[Any], float]:
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    scale = (deviation + 0.01 * deviation.mean() + 1e-6) * np.float32(np.sqrt(features.shape[1]))
    balanced = weights / (2 * np.bincount(labels, weights)[labels])
    regression = LogisticRegression(C=1 / penalty, tol=1e-6, max_iter=1000)
    regression.fit((features - mean) / scale, labels, sample_weight=balanced)
    slopes = regression.coef_[0].astype(np.float64) / scale
    return slopes, float(regression.intercept_[0] - slopes @ mean)


def _lessons(videos: Examples, stills: Stills | None) -> Iterator[Lesson]:
    """Real videos weigh as much as the stills, if there are real attacks. Otherwise they count among the clips."""
    raw = np.array([video.variant == RAW for video in videos.videos])
    real = raw & (videos.labels[raw] == 0).any()
    for chosen, weight in ((real, 1.0), (~real, CLIP_WEIGHT)):
        counts = np.bincount(videos.labels[chosen], minlength=2)
        for index in np.flatnonzero(chosen).tolist():
            own, label = videos[index][:, 0], videos.labels[index]
            taken = min(len(own), PICTURES_PER_VIDEO)
            rows = own[np.arange(taken) * len(own) // taken]
            yield _lesson(rows, label, weight / counts[label], np.ones(taken, bool))
    if stills:
        yield _lesson(stills.live, 1, 1.0, np.ones(len(stills.live), bool))
        yield _lesson(stills.attack, 0, 1.0, stills.marked)


def _lesson(rows: NDArray[Any], label: int, weight: float, marked: NDArray[Any]) -> Lesson:
    return Lesson(rows, np.full(len(rows), label), np.full(len(rows), weight / len(rows)), marked)
