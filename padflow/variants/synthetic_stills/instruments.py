"""A device or a sheet that shows a picture, and the fingers that hold it. Lengths are in face sizes."""

import cv2
import numpy as np

from padflow.variants.simulator import props, rooms
from padflow.variants.simulator.canvas import DARK, WHITE, Canvas, grown
from padflow.variants.simulator.interface import draw_interface, draw_page
from padflow.variants.simulator.light import cast
from padflow.variants.simulator.params import Paper, Screen
from padflow.variants.simulator.planes import Array, soften
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.backdrops import backdrop
from padflow.variants.synthetic_stills.compositing import (
    over,
    painted,
    patches,
    random_perspective,
    shaded,
    size_of,
    tinted,
)
from padflow.variants.synthetic_stills.portraits import FacePlacement, Material
from padflow.variants.synthetic_stills.scenes import scene


class Instrument:
    """Three layers: its body, the page or interface around the picture, and the mask of the screen or print."""

    def __init__(self, medium: Screen | Paper, place: FacePlacement, skin: Array, rand: Sampler) -> None:
        self.body = Canvas(place.size, place.to_view @ random_perspective(rand, 4, 0.13))
        self.page, self._shown = self.body.blank(), self.body.blank()
        self._medium, self._place, self._rand = medium, place, rand
        panel = _panel(medium, place, rand)
        if isinstance(medium, Screen):
            self._draw_device(panel, medium, skin)
        else:
            self._draw_sheet(panel, skin)

    @property
    def cover(self) -> Array:
        """uint8, 255 where the screen or the printed area is in view."""
        return cv2.extractChannel(self._shown.pixels, 0)

    def in_a_room(self, picture: Array, material: Material, *, backlit: bool) -> Array:
        """`picture` fills the view, and is kept only where the instrument shows it."""
        rand, glows = self._rand, isinstance(self._medium, Screen)
        room = _surroundings(material, self._place, rand, backlit=backlit)
        if backlit:
            room_light = rand.log_uniform(0.12, 0.7)
            picture = picture if glows and rand.chance(0.5) else picture * np.float32(room_light)
        else:
            room_light = rand.log_uniform(0.02, 0.3) if glows and rand.chance(0.25) else rand.log_uniform(0.4, 1.2)
            room = tinted(room, room_light * cast(rand.uniform(-0.1, 0.4)))
        body = shaded(painted(self.body, room, room_light), patches(rand, 5, 0.2))
        if glows:  # the bezel is glass too
            mirrored = rooms.mirrored_room(rand, size_of(room), blur=rand.log_uniform(0.003, 0.03))
            body = cv2.scaleAdd(mirrored, room_light * rand.log_uniform(0.002, 0.03), body)
        return over(picture, over(body, room, cv2.extractChannel(self.body.pixels, 3)), self.cover)

    def _draw_device(self, panel: Array, screen: Screen, skin: Array) -> None:
        rand, body, side = self._rand, self.body, float(np.min(panel[1] - panel[0]))
        radius = side * rand.sometimes(0.6, 0.03, 0.1) * (screen.form == "phone")
        if rand.chance(0.4):
            props.draw_device(body, rand, panel, screen, skin)
        else:
            self._draw_plain_device(panel, screen, skin, radius)
        self._shown.box(panel.ravel().tolist(), WHITE, radius)
        if rand.chance(0.45):  # a picture of another shape leaves bars, or lies on a page
            picture = np.clip(panel, -rand.rng.uniform((0.6, 0.8), (1.8, 2)), rand.rng.uniform((0.6, 0.8), (1.8, 2.4)))
            paper = WHITE * (rand.uniform(0.85, 1) if rand.chance(0.35) else rand.uniform(0.03, 0.12))
            self.page.box(grown(panel, 0.1), paper)
            self.page.box(picture.ravel().tolist(), DARK, rand.sometimes(0.2, 0.03, 0.12), opacity=0)
            if rand.chance(0.55):
                draw_page(self.page, rand, panel, picture, paper)
        if rand.chance(0.45):
            draw_interface(self.page, rand, panel, screen)
        if radius and screen.aspect < 1:
            notch = side * rand.choice((0.02, 0.02, 0.2))
            x, top = panel[:, 0].mean(), panel[0, 1] + 0.04 * side * (notch < 0.1 * side)
            self._shown.box((x - notch, top - 0.02 * side, x + notch, top + 0.035 * side), DARK, 0.02 * side)

    def _draw_plain_device(self, panel: Array, screen: Screen, skin: Array, radius: float) -> None:
        """With no stand or arm to give it away, and perhaps no finger."""
        rand, body, side = self._rand, self.body, float(np.min(panel[1] - panel[0]))
        held = screen.form in ("phone", "tablet")
        chin = side * rand.sometimes(0.4, 0.03, 0.2) * held * np.eye(2)[int(screen.aspect < 1)]
        outer = np.reshape(grown(panel, screen.bezel * side * rand.uniform(0.4, 1)), (2, 2)) + np.array([-chin, chin])
        corner = side * rand.uniform(0.05, 0.16) * held
        if held and rand.chance(0.6):
            _draw_grip(body, rand, outer, skin)
        case = rooms.indoor_colour(rand, 0.05, 0.7)
        body.box(grown(outer, side * rand.log_uniform(0.003, 0.035)), case, 1.1 * corner)
        body.box(outer.ravel().tolist(), WHITE * (rand.uniform(0.7, 0.95) if rand.chance(0.12) else 0.08), corner)
        body.box(grown(panel, 0.005 * side), DARK, radius)

    def _draw_sheet(self, panel: Array, skin: Array) -> None:
        rand, body, side = self._rand, self.body, float(np.min(panel[1] - panel[0]))
        margins = side * rand.sometimes(0.55, 0.02, 0.14) * rand.rng.uniform(1, 3 if rand.chance(0.3) else 1, (2, 2))
        sheet = panel + margins * [[-1], [1]]
        bow = side * rand.sometimes(0.5, -0.09, 0.09), side * rand.sometimes(0.25, -0.05, 0.05)
        held = rand.chance(0.6)
        if held and rand.chance(0.5):
            props.draw_holder(body, rand, sheet, skin, small=False)
        body.shape(_bowed(sheet, *bow), rand.uniform(0.7, 1) * cast(rand.symmetric(0.1)))
        self._shown.shape(_bowed(panel, *bow), WHITE)
        if held:
            seed, reach = rand.integer(0, 1 << 30), side * rand.uniform(0.03, 0.15)
            for canvas, colour in ((body, skin), (self._shown, DARK)):
                props.draw_fingertips(canvas, Sampler(seed, "fingers"), sheet, colour, reach=reach)


def _surroundings(material: Material, place: FacePlacement, rand: Sampler, *, backlit: bool) -> Array:
    """What is behind an instrument, drawn from the same scenes as for live people. It often shows the holder."""
    if not backlit and rand.chance(0.45):
        light = backdrop(material, place.size, rand)
    else:
        unit, aside = place.face_px, rand.symmetric(2.2 if rand.chance(0.4) else 0.4)
        x, y = place.x + unit * aside, place.y - unit * rand.uniform(-0.2, 1.6)
        holder = FacePlacement(place.size, x, y, unit * rand.log_uniform(0.7, 2), rand.symmetric(6))
        light = scene(rand.choice(material.portraits), material, holder, rand, backlit=backlit)
    return soften(light, rand.log_uniform(0.3, 2))


def _panel(medium: Screen | Paper, place: FacePlacement, rand: Sampler) -> Array:
    """(top left, bottom right), from just around the head to many faces across. At least one edge is in view."""
    aspect, view = medium.aspect, place.bounds
    least = max(1.3, 1.0 / aspect)
    height = rand.log_uniform(least, max(1.6 * least, 1.5 * min(np.ptp(view, axis=0) / (min(aspect, 1.3), 1))))
    if aspect < 0.6:
        height = rand.log_uniform(least, max(1.5 * least, 0.7 * np.ptp(view[:, 0]) / aspect))
    half = np.array([height * aspect, height]) / 2
    middle = (half - 0.55).clip(0) * (rand.symmetric(0.7 if aspect > 1 else 0.4), rand.uniform(-0.25, 0.6))
    panel = np.array([middle - half, middle + half])
    for wanted in range(rand.integer(1, 3)):
        gaps = (view - panel) * [[-1], [1]]
        if np.sum(gaps > 0.1) <= wanted:
            end, axis = np.unravel_index(np.where(gaps > 0.1, -np.inf, gaps).argmax(), gaps.shape)
            panel[end, axis] = (2 * end - 1) * max(0.5, abs(view[end, axis]) - rand.uniform(0.12, 0.5))
    return panel


def _draw_grip(canvas: Canvas, rand: Sampler, body: Array, skin: Array) -> None:
    """Fingers that come from behind a device, on its two long edges."""
    across = int(np.argmin(body[1] - body[0]))
    along, side = 1 - across, float(np.min(body[1] - body[0]))
    radius, first = side * rand.uniform(0.08, 0.15), rand.integer(0, 1)
    start = body[0, along] + np.ptp(body[:, along]) * rand.uniform(0.25, 0.65)
    for end, fingers in ((first, rand.integer(2, 4)), (1 - first, 1)):
        outwards = np.eye(2)[across] * (2 * end - 1)
        for finger in range(fingers):
            tip = np.eye(2)[across] * body[end, across] + np.eye(2)[along] * (start + 2.2 * radius * finger)
            tip += outwards * radius * rand.uniform(0, 0.9)
            knuckle = tip + radius * (np.eye(2)[along] * (6 if fingers == 1 else 0.8) + outwards * rand.symmetric(1))
            canvas.limb(knuckle, tip, radius * (1.2 if fingers == 1 else 1), skin * rand.uniform(0.85, 1.05))


def _bowed(bounds: Array, rows: float, columns: float) -> Array:
    """The outline of a curled sheet."""
    run, ones = np.linspace(-1, 1, 13), np.ones(13)
    x, y = np.concatenate([run, ones, -run, -ones]), np.concatenate([-ones, run, ones, -run])
    points = bounds.mean(axis=0) + np.column_stack([x, y]) * (bounds[1] - bounds[0]) / 2
    return points + np.column_stack([columns * (1 - y**2), rows * (1 - x**2)])
