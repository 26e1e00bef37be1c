"""The surface of a print attack: one frame on paper."""

import math

import cv2
import numpy as np

from padflow.variants.simulator import light, props
from padflow.variants.simulator.canvas import DARK, WHITE, Canvas, grown
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.lattice import HALFTONE
from padflow.variants.simulator.params import FILL, Paper, SimulationParams
from padflow.variants.simulator.planes import Array, Planes, project
from padflow.variants.simulator.rooms import smooth_noise
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import centre
from padflow.variants.simulator.surfaces import FlatSurface


class PaperSurface(FlatSurface):
    def __init__(self, params: SimulationParams, framing: Framing, paper: Paper) -> None:
        panel = None
        if params.scene != FILL:  # trimmed to the picture
            panel = np.clip(props.place_panel(Sampler(params.seed, "panel"), framing, paper.aspect), *framing.bounds)
        super().__init__(params, framing, panel, panel)
        self._paper = paper
        self.emission = light.LEVELS**paper.gamma
        self.primaries = light.cast(paper.ink_warmth, paper.ink_tint)[:, None] * light.saturate(math.sqrt(paper.gamut))
        self.add_gratings(HALFTONE, paper)
        across = self._across(*light.grid(framing))
        shading = np.exp(0.6 * paper.bend * np.clip(across, -1.5, 1.5)).astype(np.float32)
        self.gains *= cv2.resize(shading, framing.colour_size)[..., None]
        self.sheen = cv2.merge([self._gloss(across) + np.float32(paper.black)] * 3)
        self._printed = self._print(super().show(Planes.of(framing.subject.portrait), 0))
        if panel is not None:
            self.add_room(paper.room_light, self._draw_sheet)

    def show(self, frame: Planes, seconds: float) -> Planes:
        return self._printed

    def _across(self, x: Array, y: Array) -> Array:
        """How far across the sheet these points of the view are, where 1 is a head's width from the nose."""
        framing = self.framing
        nose = project(framing.rest, [centre(framing.subject.face)])[0]
        roll = math.radians(framing.drawn()["roll_degrees"])
        along = (x - nose[0]) * math.cos(roll) + (y - nose[1]) * math.sin(roll)
        return along / (1.3 * framing.subject.face.width * framing.zoom)

    def _gloss(self, across: Array) -> Array:
        """A lamp mirrored in a curved sheet is a band along its axis."""
        rand = Sampler(self.params.seed, "gloss")
        band = np.exp(-(((across - rand.uniform(0.3, 1.2) * rand.rng.choice([-1, 1])) / rand.uniform(0.15, 0.6)) ** 2))
        band = cv2.resize(band.astype(np.float32), self.oversize) * np.exp(0.5 * smooth_noise(rand, self.oversize, 4))
        return band * np.float32(self._paper.gloss)

    def _print(self, picture: Planes) -> Planes:
        paper, rand, size = self._paper, Sampler(self.params.seed, "texture"), self.window.size
        fibres = paper.grain * smooth_noise(rand, size, max(size) * self.framing.zoom / 2)
        passes = paper.streaks * cv2.resize(rand.rng.standard_normal((90, 1), np.float32), (1, size[1]))
        luma = cv2.multiply(picture.luma, 1 + fibres + passes, dtype=cv2.CV_8U)
        return Planes(self._bent(luma), self._bent(picture.colour))

    def _bent(self, plane: Array) -> Array:
        """Curled about its upright axis, a sheet is foreshortened towards its sides, and its rows bow."""
        height, width = plane.shape[:2]
        x, y = np.linspace(-1, 1, width, dtype=np.float32), np.linspace(-1, 1, height, dtype=np.float32)[:, None]
        # Both shifts vanish at the outline, so that the picture stays inside its margin.
        columns = x - 0.12 * abs(self._paper.bend) * x * (1 - x**2) + 0 * y
        rows = y + 0.06 * self._paper.bend * (x**2 - 0.3) * (1 - y**4)
        maps = (columns + 1) * ((width - 1) / 2), (rows + 1) * ((height - 1) / 2)
        return cv2.remap(plane, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def _draw_sheet(self, canvas: Canvas, rand: Sampler) -> None:
        assert self.panel is not None
        paper, skin = self._paper, self.framing.subject.skin()
        margin = paper.margin * float(np.min(self.panel[1] - self.panel[0]))
        sheet = np.reshape(grown(self.panel, margin), (2, 2))
        props.draw_holder(canvas, rand, sheet, skin, small=False)
        (left, top), (right, bottom) = sheet
        x = np.linspace(-1, 1, 17)
        bow = 0.6 * margin * paper.bend * (1 - x**2)
        xs = (left + right) / 2 + x * (right - left) / 2
        outline = np.vstack([np.column_stack([xs, top + bow]), np.column_stack([xs, bottom + bow])[::-1]])
        canvas.shape(outline, WHITE * min(1, 0.92 / paper.room_light ** (1 / 2.2)))
        canvas.box(self.window, DARK)
        props.draw_fingertips(canvas, rand, sheet, skin, reach=margin)
