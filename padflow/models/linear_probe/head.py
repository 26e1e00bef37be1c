"""A branch is three logistic regressions, on surface, shapes and meaning, whose logits are averaged.

Fitted as one, the surface's many features would explain the simulator's marks and leave meaning little to learn,
although meaning is what carries over to real devices.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from padflow.core.records import RAW
from padflow.models.learning.examples import Examples
from padflow.models.linear_probe.parts import VECTORS, parts_of
from padflow.models.linear_probe.still_pairs import Stills
from padflow.settings.training import RobustSettings

PICTURES_PER_VIDEO = 8
CLIP_WEIGHT = 0.25
"""of the simulator's clips beside the stills, which are many more and more varied"""
FRAME_DOUBT = 1.0
"""added to the logit of the branch for frames, which doors and windows mislead more often than the other"""


class WeightedSamples(NamedTuple):
    embeddings: NDArray[Any]
    labels: NDArray[Any]
    weights: NDArray[Any]
    """each class's sum to the same"""
    marked: NDArray[Any]
    """False for an attack whose surface is a live person's"""
    framed: NDArray[Any]
    """False for a simulated attack that may have no edge in view"""


def fit_branches(
    videos: Examples, stills: Stills | None, settings: RobustSettings
) -> tuple[NDArray[Any], NDArray[Any]]:
    """The weights of an embedding (size, branches), and each branch's bias.

    The first branch is trained on all attacks, so it relies mostly on moiré and tone. The second is trained only on
    those that have an edge in view.
    """
    samples = WeightedSamples(*map(np.concatenate, zip(*_sample_groups(videos, stills), strict=True)))
    with threadpool_limits(1):  # a sum's last bits depend on how it is split
        branches = [_branch(samples, samples.weights, settings)]
        if stills and (stills.framed & stills.marked).any():
            slopes, bias = _branch(samples, samples.weights * samples.framed, settings)
            branches.append((slopes, bias + FRAME_DOUBT))
    return np.column_stack([slopes for slopes, _ in branches]), np.array([bias for _, bias in branches])


def _branch(samples: WeightedSamples, weights: NDArray[Any], settings: RobustSettings) -> tuple[NDArray[Any], float]:
    heads = {name: getattr(settings, name) for name in VECTORS}
    shares = sum(head.share for head in heads.values())
    total, bias = np.zeros(samples.embeddings.shape[1]), 0.0
    for name, part in parts_of(len(total)).items():
        own = weights * samples.marked if name == "surface" else weights
        slopes, offset = _regress(samples.embeddings[:, part], samples.labels, own, heads[name].penalty)
        total[part] = slopes * heads[name].share / shares
        bias += offset * heads[name].share / shares
    return total, bias


def _regress(
    features: NDArray[Any], labels: NDArray[Any], weights: NDArray[Any], penalty: float
) -> tuple[NDArray[Any], float]:
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    scale = (deviation + 0.01 * deviation.mean() + 1e-6) * np.float32(np.sqrt(features.shape[1]))
    balanced = weights / (2 * np.bincount(labels, weights)[labels])
    regression = LogisticRegression(tol=1e-6, max_iter=1000)
    # scikit-learn 1.10, which needs Python 3.12, deprecates C in favour of its inverse.
    regression.set_params(**{"alpha": penalty} if "alpha" in regression.get_params() else {"C": 1 / penalty})
    regression.fit((features - mean) / scale, labels, sample_weight=balanced)
    slopes = regression.coef_[0].astype(np.float64) / scale
    return slopes, float(regression.intercept_[0] - slopes @ mean)


def _sample_groups(videos: Examples, stills: Stills | None) -> Iterator[WeightedSamples]:
    """Real videos weigh as much as the stills, if there are real attacks. Otherwise they count among the clips."""
    raw = np.array([video.variant == RAW for video in videos.videos])
    real = raw & (videos.labels[raw] == 0).any()
    for chosen, weight in ((real, 1.0), (~real, CLIP_WEIGHT)):
        counts = np.bincount(videos.labels[chosen], minlength=2)
        for index in np.flatnonzero(chosen).tolist():
            own, label = videos[index][:, 0], videos.labels[index]
            taken = min(len(own), PICTURES_PER_VIDEO)
            rows = own[np.arange(taken) * len(own) // taken]
            yield _group(rows, label, weight / counts[label], framed=bool(label or real[index]))
    if stills:
        yield _group(stills.live, 1, 1.0)
        yield _group(stills.attack, 0, 1.0, marked=stills.marked, framed=stills.framed)


def _group(
    rows: NDArray[Any], label: int, weight: float, *, marked: ArrayLike = True, framed: ArrayLike = True
) -> WeightedSamples:
    return WeightedSamples(rows, *(np.full(len(rows), value) for value in (label, weight / len(rows), marked, framed)))
