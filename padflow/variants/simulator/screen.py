"""A video played on a screen."""

import math

import cv2
import numpy as np

from padflow.variants.simulator import light, props
from padflow.variants.simulator.canvas import DARK, Canvas, grown, rounded
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.interface import draw_interface
from padflow.variants.simulator.lattice import RGB_STRIPES, UNITY
from padflow.variants.simulator.params import FILL, Screen, SimulationParams
from padflow.variants.simulator.planes import Array, Overlay, Planes
from padflow.variants.simulator.rooms import mirrored_room
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import centre
from padflow.variants.simulator.surfaces import FlatSurface

LEAK_WARMTH = -0.35
"""crossed polarisers leak blue most"""
TELEVISION_FACES = 5.0
"""the greatest height of a television, in faces"""


class ScreenSurface(FlatSurface):
    def __init__(self, params: SimulationParams, framing: Framing, screen: Screen) -> None:
        panel = None
        if params.scene != FILL:
            tallest = TELEVISION_FACES if screen.form == "television" else 2.0
            panel = props.place_panel(Sampler(params.seed, "panel"), framing, screen.aspect, tallest=tallest)
        picture = _pillarboxed(panel, framing) if screen.pillarbox and panel is not None else panel
        super().__init__(params, framing, panel, picture)
        self._screen = screen
        self._start_seconds = Sampler(params.seed, "clock").uniform(0, 1)
        self._previous: tuple[Planes, float] | None = None
        white = light.kelvin_cast(screen.white_kelvin, screen.room_kelvin)
        # Vivid modes, and any LCD seen off its axis, lift the upper tones together: skin turns pale and flat.
        self.emission = (1 - (1 - light.LEVELS) ** (1 + screen.washout)) ** screen.gamma
        self.primaries = white[:, None] * light.saturate(math.sqrt(screen.gamut))
        self.gains *= self._viewing_angle()
        self.add_gratings(RGB_STRIPES, screen)
        self.sheen = self._reflection() + (screen.black * white * light.cast(LEAK_WARMTH)).astype(np.float32)
        if panel is not None:
            skin = framing.subject.skin()
            self.add_room(screen.room_light, lambda canvas, rand: props.draw_device(canvas, rand, panel, screen, skin))
            self._decorate(panel)
        if screen.smudges:
            self._smudge()
        self._sparkle = self._coating() if screen.sparkle else None

    def show(self, frame: Planes, seconds: float) -> Planes:
        picture, previous = super().show(frame, seconds), self._previous
        if self._sparkle is not None:
            cv2.multiply(picture.luma, self._sparkle, dst=picture.luma, scale=1 / UNITY)
        if self._screen.response_seconds is None:
            return picture
        self._previous = picture, seconds
        share = self._ghost(seconds, seconds - previous[1]) if previous else 0.0
        return picture.mixed(previous[0], share) if previous and share > 0.02 else picture

    def modulate(self, emitted: Array, seconds: float) -> None:
        super().modulate(emitted, seconds)
        screen = self._screen
        if screen.flicker_depth:
            now = self._screen_time(seconds)
            rows = self.framing.colour_size[1]
            bands = light.flicker(screen.flicker_hz, screen.flicker_depth, self.params.camera, now, rows)
            emitted.reshape(len(emitted), -1)[:] *= bands[self.area.slices(self.framing.cell)[0]]

    def _screen_time(self, seconds: float) -> float:
        return self._start_seconds + seconds * light.CLOCK_ERROR

    def _ghost(self, seconds: float, interval: float) -> float:
        """The share of this exposure that comes from the previous frame."""
        screen, shutter = self._screen, self.params.camera.shutter_seconds
        # The new frame waits for the next refresh, and the pixels then settle, 10% to 90% in 2.2 time constants.
        late = -self._screen_time(seconds) % (1 / screen.refresh_hz)
        since_change = np.linspace(0, shutter, 16) + interval / 4 - late
        settling = max((screen.response_seconds or 0) / 2.2, 1e-4)
        return float(np.exp(-np.maximum(since_change, 0) / settling).mean())

    def _viewing_angle(self) -> Array:
        """A panel dims and shifts in colour away from the point that faces the lens."""
        camera, (x, y), (width, height) = self.params.camera, light.grid(self.framing), self.framing.size
        across = (x - width / 2) / max(width, height) + math.radians(camera.yaw_degrees)
        down = (y - height / 2) / max(width, height) + math.radians(camera.pitch_degrees)
        off_axis = self._screen.falloff * (across**2 + 2 * down**2)
        return cv2.resize(np.exp(-off_axis[..., None] * (2.3, 2.0, 1.7)).astype(np.float32), self.framing.colour_size)

    def _reflection(self) -> Array:
        screen, rand = self._screen, Sampler(self.params.seed, "reflection")
        coating = light.cast(rand.uniform(-0.7, 0.1), rand.symmetric(0.1))  # anti-reflective layers mirror blue best
        mirrored = mirrored_room(rand, self.oversize, blur=screen.reflection_blur)
        return mirrored * (screen.reflection * coating).astype(np.float32)

    def _coating(self) -> Array:
        """An anti-glare layer's bumps are small lenses, which pass more of some subpixels than of others."""
        bumps = Sampler(self.params.seed, "glass").rng.integers(-128, 128, self.window.size[::-1], np.int8)
        return cv2.convertScaleAbs(bumps, alpha=UNITY * self._screen.sparkle * math.sqrt(12) / 256, beta=UNITY)

    def _smudge(self) -> None:
        """Fingerprints and dust scatter the room's light."""
        rand, canvas = Sampler(self.params.seed, "glass"), Canvas.over(self.window)
        props.draw_smudges(canvas, rand, self.framing.subject.face, self._screen.smudges)
        self.overlays.append(Overlay(canvas.pixels, self.framing.cell))

    def _decorate(self, panel: Array) -> None:
        screen, canvas = self._screen, Canvas.over(self.window)
        if screen.interface:
            draw_interface(canvas, Sampler(self.params.seed, "interface"), panel, screen)
        if radius := props.corner_radius(panel, screen):
            outer, inner = rounded(grown(panel, radius), 0), rounded(grown(panel, 0), radius)
            canvas.shape(np.vstack([outer, outer[:1], inner, inner[:1]]), DARK)
            canvas.disc(panel[:, 0].mean(), panel[0, 1] + 0.55 * radius, 0.25 * radius, DARK)
        self.overlays.append(Overlay(canvas.pixels, self.framing.cell))


def _pillarboxed(panel: Array, framing: Framing) -> Array:
    """The part of a wide screen that an upright video takes."""
    subject = framing.subject
    half_width = max(0.33 * (panel[1, 1] - panel[0, 1]), subject.extent.width / 2 + 0.35 * subject.face.width)
    middle = centre(subject.extent)[0]
    return np.clip([[middle - half_width, -np.inf], [middle + half_width, np.inf]], *panel)
