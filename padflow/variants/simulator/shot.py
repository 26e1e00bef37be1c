"""One output, frame by frame."""

from typing import Any

import cv2
import numpy as np

from padflow.variants.simulator import light
from padflow.variants.simulator.draws import Paper, Screen, Take
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.lattice import UNITY
from padflow.variants.simulator.paper import Sheet
from padflow.variants.simulator.planes import (
    BLACK,
    FOOT,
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
from padflow.variants.simulator.screen import Display
from padflow.variants.simulator.sensor import Sensor, signed
from padflow.variants.simulator.subject import Subject, centre
from padflow.variants.simulator.surfaces import Flat, Surface


class Shot:
    """Films a clip's frames, in order. It changes none of them, so several shots can share one decode."""

    def __init__(self, take: Take, subject: Subject) -> None:
        self.take = take
        self.framing = framing = Framing(take, subject)
        self._sensor = Sensor(take, framing)
        self._surface: Surface
        if isinstance(take.medium, Screen):
            self._surface = Display(take, framing, take.medium)
        elif isinstance(take.medium, Paper):
            self._surface = Sheet(take, framing, take.medium)
        else:
            self._surface = Surface(take, framing)
        emission = self._surface.emission
        self._emission = emission.astype(np.float32)
        growth = np.gradient(emission, light.LEVELS) / np.maximum(emission, emission[2])
        self._growth = np.interp(light.LUMA_LEVELS, light.LEVELS, growth).astype(np.float32)
        """d ln(light) / d level, by luma"""

    def drawn(self) -> dict[str, Any]:
        """Every value behind this shot, as it was rendered."""
        drawn = self.take.drawn() | self.framing.drawn() | {"downscale": round(self._sensor.downscale, 3)}
        if isinstance(self._surface, Flat):
            drawn["share_of_view"] = round(self._surface.share_of_view(), 3)
        return drawn

    def film(self, frame: Planes, seconds: float) -> Planes:
        framing, surface = self.framing, self._surface
        sway, cell, area = framing.sway(seconds), framing.cell, surface.area
        pose, small = sway @ framing.rest, area.slices(cell)
        picture = surface.show(frame, seconds)

        placed = shift(-area.left, -area.top) @ pose @ shift(surface.window.left, surface.window.top)
        luma = self._sensor.focus(warp(picture.luma, placed, area.size, FOOT))
        coarse = shrink(luma, cell)
        base = cv2.add(coarse, FOOT)
        colour = warp(picture.colour, scale(1 / cell) @ placed @ scale(cell), coarse.shape[::-1], BLACK)
        rgb = VIDEO.to_rgb(cv2.insertChannel(base, colour, 0))
        self._add_moire(luma, rgb, sway, seconds)

        emitted = cv2.LUT(rgb, self._emission)
        if surface.primaries is not None:
            cv2.transform(emitted, surface.primaries, dst=emitted)
        surface.modulate(emitted, seconds)
        growth = cv2.multiply(cv2.transform(emitted, LUMA[None]), cv2.LUT(base, self._growth))
        scene = surface.surround(emitted, sway, seconds)
        face = project(pose, [centre(framing.subject.extent)])[0] - area[:2]
        gain = self._sensor.meter(scene[small], base, face / cell, seconds)
        exposed = self._sensor.expose(scene, gain, seconds)

        # What the small plane misses is carried through the whole chain by that chain's local slope.
        sensitivity = cv2.divide(growth, cv2.transform(scene[small], np.append(LUMA, 1e-6)[None]))
        detail = signed(luma)
        cv2.subtract(detail, signed(cv2.resize(coarse, area.size)), dst=detail)
        return self._sensor.finish(exposed, detail, sensitivity, area)

    def _add_moire(self, luma: Array, rgb: Array, sway: Array, seconds: float) -> None:
        framing = self.framing
        pose, middle = sway @ framing.rest, [np.divide(framing.size, 2)]
        smear = (project(framing.sway(seconds + self.take.camera.shutter_seconds), middle) - project(sway, middle))[0]
        for grating in self._surface.gratings:
            for plane, gains in ((luma, grating.luma(pose, smear)), (rgb, grating.colour(pose, smear))):
                if gains is not None:
                    cv2.multiply(plane, gains, dst=plane, scale=1 / UNITY)
