"""A simulated pair as the network learns from it: the views of both stills, and the class of each view."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from padflow.core.records import Box
from padflow.features.views import CLOSE_FACES, WIDE_FACES, view_box, views_of
from padflow.media.frames import Frame
from padflow.models.vit import cues
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills import MASK, REPLAY, Pair

BOX_ERROR = 0.03
"""The standard deviation of a detected box's position, in face sizes. That of its size is twice as large."""
EDGE_SHARE = 0.04
"""an edge counts as in view when this much of the view lies beyond it"""


class LabelledPair(NamedTuple):
    pictures: NDArray[Any]
    """uint8 (2, side, VIEWS x side, 3): the live person, then the attack"""
    targets: NDArray[Any]
    """bool (2, VIEWS, classes)"""


def labelled(pair: Pair, seed: int, *, vary_scale: bool = False) -> LabelledPair:
    rand, face = Sampler(seed, "views"), pair.live.face
    across, down, growth = rand.rng.normal(0, BOX_ERROR, 3) * max(face.width, face.height)
    found = Box(face.x + across - growth, face.y + down - growth, face.width + 2 * growth, face.height + 2 * growth)
    scales = (rand.log_uniform(1.3, 2), rand.log_uniform(3, 8)) if vary_scale else (CLOSE_FACES, WIDE_FACES)
    live, attack = (Frame.from_rgb(photo.image) for photo in (pair.live, pair.attack))
    attack_targets = np.array([_target(pair, view_box(attack, found, scale)) for scale in scales])
    live_targets = np.where(attack_targets[:, [cues.LIVE]], cues.UNKNOWN, cues.target(cues.LIVE))
    pictures = np.array([views_of(frame, found, scales) for frame in (live, attack)])
    return LabelledPair(pictures, np.array([live_targets, attack_targets]))


def _target(pair: Pair, view: Box) -> NDArray[Any]:
    if pair.attack_type == MASK:
        return cues.target(cues.MASK)
    left, top, width, height = map(round, view)
    if pair.cover[top : top + height, left : left + width].mean() < 255 * (1 - EDGE_SHARE):
        return cues.target(cues.EDGE)
    if not pair.marked:
        return cues.UNKNOWN
    return cues.target(cues.SCREEN if pair.attack_type == REPLAY else cues.PAPER)
