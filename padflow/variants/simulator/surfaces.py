"""What the camera films. A live person is a plain `Surface`; screens and paper build on `FlatSurface`."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from padflow.variants.simulator import light, props
from padflow.variants.simulator.canvas import Canvas
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.lattice import Grating, Optics, Ruling
from padflow.variants.simulator.params import DESK, Paper, Screen, SimulationParams
from padflow.variants.simulator.planes import Array, Overlay, Planes, corners, project, scale, warp
from padflow.variants.simulator.rooms import room, smooth_noise
from padflow.variants.simulator.sampler import Sampler

EVERYWHERE = np.array([[-np.inf] * 2, [np.inf] * 2])
ROOM_MARGIN = 0.06
"""How far a room or a reflection extends beyond each side of the view, as a share of it, so that it can move."""


class Surface:
    """The person as they were filmed: a sham."""

    def __init__(self, params: SimulationParams, framing: Framing, bounds: Array = EVERYWHERE) -> None:
        self.params, self.framing = params, framing
        self.window = framing.window(bounds)
        self.area = framing.area(self.window)
        """the part of the view that the picture covers; only this part is processed"""
        self.emission: Array = light.scene_light(light.LEVELS)
        """the light that each level gives"""
        self.primaries: Array | None = None
        self.gains = light.lighting(params.camera, framing)
        self.gratings: list[Grating] = []
        self.overlays: list[Overlay] = []
        if params.camera.edges or params.camera.screen_behind:
            self.overlays.append(
                props.behind_the_head(Sampler(params.seed, "edges"), framing, self.window, params.camera)
            )

    def show(self, frame: Planes, seconds: float) -> Planes:
        """The picture in `window`, as it is during this exposure."""
        picture = frame.cut(self.window)
        for overlay in self.overlays:
            overlay.apply(picture)
        return picture

    def modulate(self, emitted: Array, seconds: float) -> None:
        """Change the picture's light, which covers `area`, in place."""
        cv2.multiply(emitted, self.gains[self.area.slices(self.framing.cell)], dst=emitted)

    def surround(self, emitted: Array, shake: Array, seconds: float) -> Array:
        """All the light in the view, given the picture's."""
        return emitted


class FlatSurface(Surface):
    """A picture on something flat, which has a black level, mirrors things, and may stand in a room."""

    def __init__(self, params: SimulationParams, framing: Framing, panel: Array | None, picture: Array | None) -> None:
        self.panel = panel
        """(top left, bottom right) in the source's pixels; None if it fills the view"""
        # Where the panel is larger than the picture on it, it shows bars, as a player does.
        super().__init__(params, framing, EVERYWHERE if picture is None else np.clip(picture, *framing.bounds))
        self.sheen: Array
        """the light that the surface reflects or leaks, as an image of size `oversize`"""
        width, height = (round(side * (1 + 2 * ROOM_MARGIN)) + 2 for side in framing.colour_size)
        self.oversize = width, height
        self._room: Array | None = None
        self._fixed_body_and_walls: tuple[Array, Array, Array] | None = None
        self._wander = Sampler(params.seed, "wander").rng.uniform((0.03, 0), (0.25, 2 * np.pi), (2, 2))

    def add_gratings(self, rulings: Sequence[Ruling], medium: Screen | Paper) -> None:
        framing, period = self.framing, medium.pitch_px / self.framing.zoom
        if medium.lattice_strength:
            camera = self.params.camera
            optics = Optics(camera.blur_px, camera.sharpening, medium.lattice_strength, medium.lattice_ceiling)
            self.gratings = [
                Grating(ruling, optics, period=period, rest=framing.rest, area=self.area, cell=framing.cell)
                for ruling in rulings
            ]

    def add_room(self, room_light: float, draw_body: Callable[[Canvas, Sampler], None]) -> None:
        """Place the surface in a room. `room_light` is a white wall's brightness relative to the surface's white."""
        framing, rand = self.framing, Sampler(self.params.seed, "room")
        on_desk = self.params.scene == DESK
        roll = framing.drawn()["roll_degrees"] * (1 if on_desk else rand.uniform(0, 1))
        walls = room(rand, self.oversize, roll_degrees=roll, blur=rand.log_uniform(0.0007, 0.004), desk=on_desk)
        self._room = walls * np.float32(room_light)
        canvas = Canvas.over(framing.window(EVERYWHERE), framing.zoom / framing.cell * 2)
        draw_body(canvas, rand)
        size = (canvas.size[0] // 2 + 1, canvas.size[1] // 2 + 1)
        body = cv2.resize(canvas.pixels, size, interpolation=cv2.INTER_AREA)
        shade = np.exp(0.2 * smooth_noise(rand, size, 4) + 0.05 * smooth_noise(rand, size, 40))
        body[..., :3] = cv2.multiply(body[..., :3], cv2.merge([shade] * 3), dtype=cv2.CV_8U, scale=0.95)
        self._body = body
        self._body_to_source = np.linalg.inv(np.diag([*np.divide(size, canvas.size), 1]) @ canvas.from_source)
        self._body_light = (light.LEVELS**2.2 * room_light).astype(np.float32)

    def share_of_view(self) -> float:
        view = corners(0, 0, *self.framing.size).astype(np.float32)
        if self.panel is None:
            return 1.0
        panel = project(self.framing.rest, corners(*self.panel.ravel())).astype(np.float32)
        return cv2.intersectConvexConvex(panel, view)[0] / cv2.contourArea(view)

    def surround(self, emitted: Array, shake: Array, seconds: float) -> Array:
        scene = self._ambient(shake, seconds)
        scene[self.area.slices(self.framing.cell)] += emitted
        return scene

    def _ambient(self, shake: Array, seconds: float) -> Array:
        framing = self.framing
        hertz, phase = self._wander.T
        # A reflection lies far behind the glass, so it slides over the picture. Whoever holds the camera moves too.
        jolt = project(shake, [np.divide(framing.size, 2)])[0] / framing.size - 0.5
        sheen = self._slid(self.sheen, 0.5 * ROOM_MARGIN * np.sin(2 * np.pi * hertz * seconds + phase) - jolt)
        if self._room is None:
            return sheen
        body, walls, cover = self._fixed_body_and_walls or self._body_and_walls(shake, jolt)
        if framing.on_tripod:
            self._fixed_body_and_walls = body, walls, cover
        return cv2.blendLinear(cv2.add(body, sheen, dst=sheen), walls, cover, 255 - cover)

    def _body_and_walls(self, shake: Array, jolt: Array) -> tuple[Array, Array, Array]:
        """The light of the device's or the sheet's body, that of the walls, and how far the body covers them."""
        assert self._room is not None
        framing = self.framing
        walls = self._slid(self._room, jolt * (0.9 if self.params.scene == DESK else 0.15))
        to_view = scale(1 / framing.cell) @ shake @ framing.rest @ self._body_to_source
        body = warp(self._body, to_view, framing.colour_size)
        lit = cv2.LUT(cv2.cvtColor(body, cv2.COLOR_RGBA2RGB), self._body_light)
        return lit, walls, cv2.extractChannel(body, 3).astype(np.float32)

    def _slid(self, layer: Array, by: Array) -> Array:
        size = self.framing.colour_size
        middle = (np.array(layer.shape[1::-1]) - 1) / 2 - np.clip(by, -ROOM_MARGIN, ROOM_MARGIN) * size
        return cv2.getRectSubPix(layer, size, middle.tolist())
