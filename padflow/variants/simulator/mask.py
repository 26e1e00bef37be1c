"""The surface of a paper mask attack: the live person, behind one frame of their face that moves with their head."""

import math

import cv2
import numpy as np

from padflow.core.records import Image
from padflow.variants.simulator import light
from padflow.variants.simulator.canvas import Canvas
from padflow.variants.simulator.cutouts import draw_cutout, eyes_of
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.params import Mask, SimulationParams
from padflow.variants.simulator.planes import Array, Overlay, Planes, scale, scaled, shift, warp
from padflow.variants.simulator.rooms import smooth_noise
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import centre
from padflow.variants.simulator.surfaces import Surface

TEMPLATE_PX = 32
"""the size at which the head is followed"""
HELD_SIZE = 1.15
"""a held cut-out is nearer to the camera than the face behind it"""


class MaskSurface(Surface):
    def __init__(self, params: SimulationParams, framing: Framing, mask: Mask) -> None:
        super().__init__(params, framing)
        subject, rand = framing.subject, Sampler(params.seed, "mask")
        face_px, size = max(subject.face[2:]), self.window.size
        self._rest = np.array(centre(subject.face))
        placed = shift(*(self._rest - self.window[:2])) @ scale(1 if mask.worn else HELD_SIZE)
        printed = warp(_printed(subject.portrait, mask, rand), placed @ shift(*-self._rest), size)
        self._cutout = Canvas(size, placed @ scale(face_px))
        eyes = eyes_of(subject.face, subject.eyes)
        draw_cutout(self._cutout, printed, rand, eyes=eyes, skin=subject.skin(), worn=mask.worn)
        self._factor = min(1.0, TEMPLATE_PX / face_px)
        side = max(2, int(0.8 * face_px * self._factor))
        self._template = cv2.getRectSubPix(
            scaled(Planes.of(subject.portrait).luma, self._factor), (side, side), (self._rest * self._factor).tolist()
        )
        self._head: Array | None = None

    def show(self, frame: Planes, seconds: float) -> Planes:
        picture, moved = super().show(frame, seconds), self._follow(frame.luma) - self._rest
        Overlay(warp(self._cutout.pixels, shift(*moved), self.window.size), self.framing.cell).apply(picture)
        return picture

    def _follow(self, luma: Array) -> Array:
        """The centre of the face in this frame, by template matching near the places where it has been seen."""
        extent, side = self.framing.subject.extent, len(self._template)
        middle = np.multiply(centre(extent), self._factor)
        width, height = (int(length * self._factor) + 2 * side for length in extent[2:])
        near = cv2.getRectSubPix(scaled(luma, self._factor), (width, height), middle.tolist())
        best = cv2.minMaxLoc(cv2.matchTemplate(near, self._template, cv2.TM_CCOEFF_NORMED))[3]
        found = (middle + best - np.subtract((width, height), side) / 2) / self._factor
        self._head = found if self._head is None else 0.6 * self._head + 0.4 * found  # a match is in whole pixels
        return self._head


def _printed(image: Image, mask: Mask, rand: Sampler) -> Image:
    primaries = light.cast(mask.ink_warmth, mask.ink_tint)[:, None] * light.saturate(math.sqrt(mask.gamut))
    ink = cv2.transform(cv2.LUT(image, (light.LEVELS**mask.gamma).astype(np.float32)), primaries)
    levels = np.maximum(ink * np.float32(1 - mask.black) + np.float32(mask.black), 0) ** np.float32(1 / 2.2)
    fibres = 1 + mask.grain * smooth_noise(rand, image.shape[1::-1], max(image.shape) / 2)
    return cv2.convertScaleAbs(levels * fibres[..., None], alpha=255)
