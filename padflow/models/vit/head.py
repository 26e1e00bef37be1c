"""Fitting the head of `robust` to a project's videos and stills, on their cached embeddings."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from padflow.core.records import RAW
from padflow.models.learning.examples import Examples
from padflow.models.networks.hardware import use_threads
from padflow.models.vit import cues
from padflow.models.vit.network import Head, cue_losses
from padflow.models.vit.still_pairs import Stills

PICTURES_PER_VIDEO = 8
CLIP_WEIGHT = 0.25
"""The weight of the simulator's clips relative to the stills, which are more numerous and more varied."""
MOST_STEPS = 200


class WeightedSamples(NamedTuple):
    embeddings: NDArray[Any]
    targets: NDArray[Any]
    weights: NDArray[Any]
    """both classes have the same total"""


def fit_head(start: Head, videos: Examples, stills: Stills | None, penalty: float) -> Head:
    """A multinomial logistic regression, whose L2 penalty is on the distance of its weights from those of `start`."""
    groups = zip(*_sample_groups(videos, stills), strict=True)
    embeddings, targets, weights = (torch.from_numpy(np.concatenate(parts)) for parts in groups)
    use_threads(1)  # a sum's last bits depend on how it is split
    views = embeddings.unflatten(1, (cues.VIEWS, -1))
    mean, deviation = views.mean((0, 1)), views.std((0, 1))
    scale = (deviation + 0.01 * deviation.mean() + 1e-6) * views.shape[-1] ** 0.5
    inputs, offsets = ((views - mean) / scale).flatten(1), start.cues(embeddings).detach()
    change = Head.untrained(embeddings.shape[1])
    optimiser = torch.optim.LBFGS(change.parameters(), max_iter=MOST_STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        errors = cue_losses(offsets + change.cues(inputs), targets).mean(1) @ (weights / weights.sum()).float()
        total = errors + penalty / 2 * (change.weight.square().sum() + change.bias.square().sum())
        total.backward()
        return total

    optimiser.step(loss)
    with torch.no_grad():
        slopes = change.weight / scale
        return Head(start.weight + slopes, start.bias + change.bias - slopes @ mean)


def _sample_groups(videos: Examples, stills: Stills | None) -> Iterator[WeightedSamples]:
    """Real videos weigh as much as the stills, if there are real attacks. Otherwise they count among the clips."""
    real = np.array([video.variant == RAW for video in videos.videos]) & videos.has_real_attacks
    for chosen, weight in ((real, 1.0), (~real, CLIP_WEIGHT)):
        counts = np.bincount(videos.labels[chosen], minlength=2)
        for index in np.flatnonzero(chosen).tolist():
            own, label = videos[index][:, 0], videos.labels[index]
            taken = min(len(own), PICTURES_PER_VIDEO)
            targets = np.tile(cues.target(cues.LIVE) if label else cues.ANY_ATTACK, (taken, cues.VIEWS, 1))
            yield _group(own[np.arange(taken) * len(own) // taken], targets, weight / counts[label])
    if stills:
        yield _group(*stills, 2.0)


def _group(embeddings: NDArray[Any], targets: NDArray[Any], weight: float) -> WeightedSamples:
    return WeightedSamples(embeddings, targets, np.full(len(embeddings), weight / len(embeddings)))
