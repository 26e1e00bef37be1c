"""The classes that the head tells apart in each view: a live person, or one of four cues that give an attack away.

One class for all attacks did much worse on real ones, because the cues have little in common.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

LIVE, EDGE, SCREEN, PAPER, MASK = CLASSES = range(5)
"""EDGE is the edge of a device or a sheet. SCREEN and PAPER are their tones and textures, where no edge is in view."""
CUES = len(CLASSES) - 1

VIEW_SHARES = ((0.0, 0.5, 0.5, 0.5), (1.0, 0.5, 0.5, 0.5))
"""What the close and the wide view each add to a cue's logit. The close view seldom reaches an edge."""
VIEWS = len(VIEW_SHARES)


def target(*classes: int) -> NDArray[Any]:
    """The classes that count as right for a view."""
    return np.isin(CLASSES, classes)


ANY_ATTACK = target(EDGE, SCREEN, PAPER, MASK)
UNKNOWN = target(*CLASSES)
"""for a view of an attack in which nothing gives it away, and which therefore teaches nothing"""
