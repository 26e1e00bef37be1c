"""Renders one simulated clip, frame by frame."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np

from padflow.variants.simulator import light
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.lattice import UNITY
from padflow.variants.simulator.mask import MaskSurface
from padflow.variants.simulator.paper import PaperSurface
from padflow.variants.simulator.params import Mask, Paper, Screen, SimulationParams
from padflow.variants.simulator.planes import (
    BLACK,
    BLACK_LEVEL,
    LUMA,
    VIDEO,
    Array,
    Planes,
    project,
    scale,
    shift,
    shrink,
    warp,
)
from padflow.variants.simulator.screen import ScreenSurface
from padflow.variants.simulator.sensor import Sensor, signed
from padflow.variants.simulator.subject import Subject, centre
from padflow.variants.simulator.surfaces import FlatSurface, Surface


class Renderer:
    """Renders a clip's frames in order. It does not modify them, so several renderers can share one decode."""

    def __init__(self, params: SimulationParams, subject: Subject) -> None:
        self.params = params
        self.framing = framing = Framing(params, subject)
        self._sensor = Sensor(params, framing)
        self._surface: Surface
        if isinstance(params.medium, Screen):
            self._surface = ScreenSurface(params, framing, params.medium)
        elif isinstance(params.medium, Paper):
            self._surface = PaperSurface(params, framing, params.medium)
        elif isinstance(params.medium, Mask):
            self._surface = MaskSurface(params, framing, params.medium)
        else:
            self._surface = Surface(params, framing)
        emission = self._surface.emission
        self._emission = emission.astype(np.float32)
        growth = np.gradient(emission, light.LEVELS) / np.maximum(emission, emission[2])
        self._growth = np.interp(light.LUMA_LEVELS, light.LEVELS, growth).astype(np.float32)
        """d ln(light) / d level, by luma"""
        self._fixed_moire = None
        if framing.on_tripod:
            self._fixed_moire = list(self._moire(framing.shake(0.0), 0.0))
            self._surface.gratings.clear()  # their phases are as large as the picture

    def drawn(self) -> dict[str, Any]:
        """Every parameter of this clip, as it was rendered."""
        drawn = self.params.drawn() | self.framing.drawn() | {"downscale": round(self._sensor.downscale, 3)}
        if isinstance(self._surface, FlatSurface):
            drawn["share_of_view"] = round(self._surface.share_of_view(), 3)
        return drawn

    def render(self, frame: Planes, seconds: float) -> Planes:
        """Render one frame. Each step is a method so that its planes, which are large at 4K, are freed early."""
        shake, area = self.framing.shake(seconds), self._surface.area
        luma, colour = self._through_lens(self._surface.show(frame, seconds), shake)
        coarse = shrink(luma, self.framing.cell)
        base = cv2.add(coarse, BLACK_LEVEL)
        rgb = VIDEO.to_rgb(cv2.insertChannel(base, colour, 0))
        self._add_moire(luma, rgb, shake, seconds)
        exposed, sensitivity = self._expose(rgb, base, shake, seconds)
        detail = signed(luma)
        cv2.subtract(detail, signed(cv2.resize(coarse, area.size)), dst=detail)
        return self._sensor.finish(exposed, detail, sensitivity, area)

    def _through_lens(self, picture: Planes, shake: Array) -> tuple[Array, Array]:
        """Project the picture onto the surface's area of the view. Return its luma, with black at 0, and its colour."""
        cell, area, window = self.framing.cell, self._surface.area, self._surface.window
        placed = shift(-area.left, -area.top) @ (shake @ self.framing.rest) @ shift(window.left, window.top)
        luma = self._sensor.focus(warp(picture.luma, placed, area.size, BLACK_LEVEL))
        width, height = (side // cell for side in area.size)
        return luma, warp(picture.colour, scale(1 / cell) @ placed @ scale(cell), (width, height), BLACK)

    def _add_moire(self, luma: Array, rgb: Array, shake: Array, seconds: float) -> None:
        for both in self._moire(shake, seconds) if self._fixed_moire is None else self._fixed_moire:
            for plane, gains in zip((luma, rgb), both, strict=True):
                if gains is not None:
                    cv2.multiply(plane, gains, dst=plane, scale=1 / UNITY)

    def _moire(self, shake: Array, seconds: float) -> Iterator[tuple[Array | None, Array | None]]:
        """Each grating's gains for the luma and for the colour."""
        framing = self.framing
        pose, middle = shake @ framing.rest, [np.divide(framing.size, 2)]
        later = framing.shake(seconds + self.params.camera.shutter_seconds)
        smear = (project(later, middle) - project(shake, middle))[0]
        for grating in self._surface.gratings:
            yield grating.luma(pose, smear), grating.colour(pose, smear)

    def _expose(self, rgb: Array, base: Array, shake: Array, seconds: float) -> tuple[Array, Array]:
        """The whole view's colour plane, and d ln(its light) / d(the picture's level) over the surface's area.

        That slope is used to add back the detail that the smaller colour plane cannot hold.
        """
        framing, surface = self.framing, self._surface
        small = surface.area.slices(framing.cell)
        emitted = cv2.LUT(rgb, self._emission)
        if surface.primaries is not None:
            cv2.transform(emitted, surface.primaries, dst=emitted)
        surface.modulate(emitted, seconds)
        growth = cv2.multiply(cv2.transform(emitted, LUMA[None]), cv2.LUT(base, self._growth))
        scene = surface.surround(emitted, shake, seconds)
        face = project(shake @ framing.rest, [centre(framing.subject.extent)])[0] - surface.area[:2]
        gain = self._sensor.meter(scene[small], base, face / framing.cell, seconds)
        exposed = self._sensor.expose(scene, gain, seconds)
        return exposed, cv2.divide(growth, cv2.transform(scene[small], np.array([[*LUMA, 1e-6]], np.float64)))
