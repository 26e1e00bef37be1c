"""The simulator as an augmentation, for `finetune` and for anyone's `DataLoader`."""

import os
import sys
from collections.abc import Mapping
from typing import Any, TypeVar

import cv2
import numpy as np

from padflow.core.errors import PadflowError, suggest
from padflow.core.records import Box, Image
from padflow.media.arrays import as_rgb, like
from padflow.media.faces import AUTO, load_detector
from padflow.settings import VariantSettings
from padflow.variants.simulator.planes import scaled
from padflow.variants.simulator.still import simulate_still

Picture = TypeVar("Picture")

ATTACK_SHARES: Mapping[str, float] = {"replay": 0.55, "print": 0.3, "mask": 0.15}
SEARCH_PX = (128, 256, 512)


def simulated(
    image: Image,
    face: Box | None,
    settings: VariantSettings,
    rng: np.random.Generator,
    *,
    sham: bool,
    shares: Mapping[str, float] = ATTACK_SHARES,
) -> Image:
    """A sham draws a kind of attack too, since the kind decides how the camera is held."""
    kind = rng.choice(list(shares), p=np.divide(list(shares.values()), sum(shares.values())))
    return simulate_still(image, int(rng.integers(2**32)), getattr(settings, kind), sham=sham, face=face).image


class SimulateAttack:
    """Turns a bona fide picture into a simulated attack with probability `p`, and otherwise into its sham.

    A sham has passed through the same simulated camera, so that the camera is no cue. `attacks` gives the weight of
    each of replay, print and mask. Each `DataLoader` worker draws from its own seed, which torch gives it.
    """

    def __init__(
        self,
        p: float = 0.5,
        *,
        attacks: Mapping[str, float] = ATTACK_SHARES,
        seed: int | None = None,
        detector: str = AUTO,
        settings: VariantSettings | None = None,
    ) -> None:
        if not 0 <= p <= 1:
            raise PadflowError(f"p is {p}. Give a probability from 0 to 1.")
        for name in attacks.keys() - ATTACK_SHARES.keys():
            raise PadflowError(f'"{name}" is not an attack that padflow simulates. {suggest(name, ATTACK_SHARES)}')
        if not sum(attacks.values()) > 0 or min(attacks.values()) < 0:
            raise PadflowError(f"attacks is {dict(attacks)}. Give weights of 0 or more, and at least one above 0.")
        self.p, self.attacks, self.seed, self.detector = p, dict(attacks), seed, detector
        self.settings = settings or VariantSettings()
        self._seeded_for: object = None
        self._rng = np.random.default_rng()

    def __call__(self, picture: Picture, label: int = 1, *, face: Any = None) -> tuple[Picture, int]:
        """The picture, in the type and size that it came in, and its label: 1 is bona fide and 0 is attack.

        One that is an attack already, with the `label` 0, only passes through the camera. `face` is (x, y, width,
        height), and saves the search for it.
        """
        rgb, rng = as_rgb(picture), self._generator()
        sham = not (label and rng.random() < self.p)
        box = self._largest_face(rgb) if face is None else Box(*map(float, face))
        made = simulated(rgb, box, self.settings, rng, sham=sham, shares=self.attacks)
        return like(picture, made), int(bool(label) and sham)

    def _generator(self) -> np.random.Generator:
        torch = sys.modules.get("torch")
        worker = torch and torch.utils.data.get_worker_info()
        if (place := (os.getpid(), worker and worker.seed)) != self._seeded_for:
            from_torch = [torch.initial_seed()] if torch and (worker or self.seed is None) else []
            entropy = from_torch if self.seed is None else [self.seed, *from_torch]
            self._seeded_for, self._rng = place, np.random.default_rng(entropy or None)
            if worker:
                cv2.setNumThreads(0)  # the workers already have a core each
        return self._rng

    def _largest_face(self, rgb: Image) -> Box | None:
        for side in SEARCH_PX:
            factor = min(1.0, side / max(rgb.shape))
            if faces := load_detector(self.detector).detect(scaled(rgb, factor)):
                return max(faces, key=lambda face: face.size).mapped(1 / factor, 0, 0).box
            if factor == 1:
                break
        return None
