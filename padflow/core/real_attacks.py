"""Whether a split has enough real attacks, or simulated ones stand in for them. Every stage decides it here."""

import math
from collections.abc import Iterable

from padflow.core.records import ATTACK, Video

ALWAYS_ENOUGH = 10
FEWEST = 2


def real_attacks_needed(split: str, bona_fide: int) -> int:
    """The usable real attacks that a split with this many usable bona fide videos needs.

    Any real attack is worth testing on. It takes more to train a model or to set a threshold: half as many as there
    are bona fide videos, but at least `FEWEST` and at most `ALWAYS_ENOUGH`.
    """
    return 1 if split == "test" else min(ALWAYS_ENOUGH, max(FEWEST, math.ceil(bona_fide / 2)))


def has_enough_real_attacks(split: str, raw_videos: Iterable[Video]) -> bool:
    labels = [video.label for video in raw_videos if video.usable]
    return labels.count(ATTACK) >= real_attacks_needed(split, len(labels) - labels.count(ATTACK))
