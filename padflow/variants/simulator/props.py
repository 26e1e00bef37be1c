"""What is drawn around and on a picture: a device's body, the hands that hold it, a door frame.

Everything is placed in the source's pixels, so it moves with the picture.
"""

import cv2
import numpy as np

from padflow.core.records import Box
from padflow.variants.simulator.canvas import DARK, WHITE, Canvas, grown
from padflow.variants.simulator.framing import Framing
from padflow.variants.simulator.interface import draw_interface
from padflow.variants.simulator.params import Camera, Screen
from padflow.variants.simulator.planes import Array, Overlay, Window, corners, project
from padflow.variants.simulator.rooms import indoor_colour
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import centre, silhouette


def place_panel(rand: Sampler, framing: Framing, aspect: float, *, tallest: float = 2.0) -> Array:
    """(top left, bottom right) of a screen or a sheet: around the head, and small enough for edges to be in view.

    A level one is at most `tallest` faces high.
    """
    face, extent = framing.subject.face, framing.subject.extent
    least = max(extent.height + 0.3 * face.height, (extent.width + 0.15 * face.width) / aspect)
    view_width, view_height = np.divide(framing.size, framing.zoom)
    fitting = 0.85 * max(view_height if aspect > 1 else 0, view_width / aspect)
    height = max(least, min(face.height * rand.uniform(1.45, tallest) / min(1, aspect) ** 0.6, fitting))
    half = np.array([height * aspect, height]) / 2
    spare = np.minimum(half - np.divide(extent[2:], 2), face.width)
    middle = centre(extent) + spare * (rand.symmetric(0.3), rand.uniform(-0.2, 0.25))
    return np.array([middle - half, middle + half])


def draw_device(canvas: Canvas, rand: Sampler, panel: Array, screen: Screen, skin: Array) -> None:
    side = float(np.min(panel[1] - panel[0]))
    bezel, held = screen.bezel * side, screen.form in ("tablet", "phone")
    left, top, right, bottom = grown(panel, bezel)
    middle, width = (left + right) / 2, right - left
    front = WHITE * (rand.uniform(0.75, 0.92) if rand.chance(0.2) else rand.uniform(0.06, 0.2))
    metal = indoor_colour(rand, 0.2, 0.8) if held else WHITE * rand.uniform(0.15, 0.75)
    if held:
        chin = rand.sometimes(0.5, 0.02, 0.12) * side
        top, bottom = top - chin, bottom + chin
        draw_holder(canvas, rand, np.array([[left, top], [right, bottom]]), skin, small=screen.form == "phone")
    elif screen.form != "laptop":
        bottom += rand.uniform(0.01, 0.05) * side
        canvas.box((middle - 0.05 * width, bottom, middle + 0.05 * width, bottom + 0.25 * side), metal * 0.7)
        canvas.box(
            (middle - 0.2 * width, bottom + 0.22 * side, middle + 0.2 * width, bottom + 0.3 * side), metal, 0.03 * side
        )
    else:
        bottom += 0.04 * side
        _keyboard(canvas, np.array([middle, bottom]), width, metal)
    radius = side * {"phone": 0.13, "tablet": 0.08}.get(screen.form, 0.02)
    rim = side * rand.uniform(0.005, 0.02 if held else 0.01)
    canvas.box((left - rim, top - rim, right + rim, bottom + rim), metal, radius + rim)
    canvas.box((left, top, right, bottom), front, radius)
    canvas.disc(middle, (top + panel[0, 1]) / 2, min(0.012 * side, bezel / 3), WHITE * 0.03)
    canvas.box(grown(panel, 0.004 * side), DARK, corner_radius(panel, screen))
    if held:
        draw_fingertips(canvas, rand, np.array([[left, top], [right, bottom]]), skin, reach=bezel)


def corner_radius(panel: Array, screen: Screen) -> float:
    return 0.09 * float(np.min(panel[1] - panel[0])) if screen.form == "phone" else 0.0


def _keyboard(canvas: Canvas, hinge: Array, width: float, metal: Array) -> None:
    def on_deck(*bounds: float) -> Array:
        across, near = corners(*bounds).T
        return hinge + width * np.column_stack([across * (1 + 0.3 * near), 0.3 * near])

    canvas.shape(on_deck(-0.5, 0, 0.5, 1), metal)
    canvas.shape(on_deck(-0.15, 0.68, 0.15, 0.95), metal * 0.88)
    for near in np.arange(0.12, 0.6, 0.1):
        for across in np.linspace(-0.44, 0.38, 14):
            canvas.shape(on_deck(across, near, across + 0.054, near + 0.08), WHITE * 0.1)


def draw_holder(canvas: Canvas, rand: Sampler, body: Array, skin: Array, *, small: bool) -> None:
    """The chest and the arm behind a thing that is held up."""
    width, height = body[1] - body[0]
    below = np.array([body[:, 0].mean(), body[1, 1]])
    if rand.chance(0.6):
        neck = np.add(below, (rand.symmetric(0.4) * width, rand.uniform(0.1, 0.45) * height))
        canvas.limb(np.add(neck, (0, 2 * height)), neck, rand.uniform(0.9, 1.3) * width, indoor_colour(rand, 0.1, 0.8))
    if small:
        side, length = sorted((width, height))
        canvas.limb(np.add(below, (rand.symmetric(0.8) * side, length)), below, 0.3 * side, skin)
        canvas.limb(below - (0, 0.05 * height), below - (0, 0.25 * height), 0.6 * side, skin * 0.9)


def draw_fingertips(canvas: Canvas, rand: Sampler, body: Array, skin: Array, *, reach: float) -> None:
    """Fingers around one edge and a thumb on the other, reaching that far over it."""
    width, height = body[1] - body[0]
    radius = width * (rand.uniform(0.085, 0.11) if height > 1.7 * width else rand.uniform(0.04, 0.06))
    first, y = rand.integer(0, 1), body[0, 1] + height * rand.uniform(0.35, 0.55)
    for edge, fingers in ((first, rand.integer(3, 4)), (1 - first, 1)):
        outwards = 2 * edge - 1
        for finger in range(fingers):
            tip = np.array(
                [body[edge, 0] + outwards * (radius - reach * rand.uniform(0.5, 1)), y + 2.1 * radius * finger]
            )
            knuckle = tip + radius * np.array([outwards * rand.uniform(0.6, 1.6), 5 if fingers == 1 else 0.9])
            canvas.limb(knuckle, tip, radius, skin * rand.uniform(0.92, 1.05))


def draw_smudges(canvas: Canvas, rand: Sampler, face: Box, amount: float) -> None:
    """Swipes of grease, each a bundle of fine arcs, and specks of dust."""
    middle = project(canvas.from_source, [centre(face)])[0]
    for _ in range(rand.integer(3, 7)):
        pivot, start = middle + rand.rng.normal(0, 0.6 * face.width, 2), rand.uniform(0, 360)
        for radius in face.width * (rand.uniform(0.05, 0.5) + rand.rng.uniform(0, 0.18, 14)):
            arc = start + rand.symmetric(15), start + rand.uniform(30, 90)
            ink = (255 * amount * rand.uniform(0.03, 0.12),) * 4
            axes = int(radius), int(1.3 * radius)
            cv2.ellipse(canvas.pixels, pivot.astype(int).tolist(), axes, 0, *arc, ink, 1, cv2.LINE_AA)
    for speck in (middle + rand.rng.normal(0, face.width, (int(80 * amount), 2))).astype(int).tolist():
        cv2.circle(canvas.pixels, speck, round(face.width / 300), (rand.uniform(20, 90),) * 4, cv2.FILLED)


def behind_the_head(rand: Sampler, framing: Framing, window: Window, camera: Camera) -> Overlay:
    """A door frame on one side, a shelf that runs off the other, and a screen. They never enclose the person."""
    canvas, subject = Canvas.over(window), framing.subject
    (x, y), unit, far = centre(subject.extent), subject.face.width, 3 * max(framing.size)
    side, wall = 1 if rand.chance(0.5) else -1, np.mean(cv2.mean(subject.portrait)[:3]) / 255
    for upright in (first := rand.chance(0.7), not first)[: camera.edges]:
        wood, thickness = indoor_colour(rand, 0.4, 1.0) * min(1, 0.15 + 1.3 * wall), unit * rand.uniform(0.1, 0.3)
        near = x + side * (subject.extent.width / 2 + unit * rand.uniform(0.45, 1.3))
        level = y - unit * rand.uniform(0, 0.7)
        for start, end, shade in ((0, 1, 0.55), (0.06, 0.7, 1), (0.74, 0.96, 0.85)):
            if upright:
                canvas.shape(
                    corners(near + side * start * thickness, -far, near + side * end * thickness, far), wood * shade
                )
            else:
                canvas.shape(
                    corners(x, level + start * thickness / 2, x - side * far, level + end * thickness / 2), wood * shade
                )
    if camera.screen_behind:
        half = unit * rand.uniform(0.4, 0.9) * np.array([16 / 9, 1])
        middle = np.array([x - side * (0.5 * subject.extent.width + half[0] * rand.uniform(0.5, 1.3)), y])
        panel = np.add([middle - half, middle + half], (0, unit * rand.symmetric(0.6)))
        draw_device(canvas, rand, panel, Screen(), subject.skin())
        canvas.box(panel.ravel().tolist(), indoor_colour(rand, 0.2, 0.95))
        draw_interface(canvas, rand, panel, Screen())
    person = silhouette([subject.extent, *subject.faces], canvas.from_source, canvas.size)
    clear = cv2.blur(255 - person, (int(0.12 * unit) + 1,) * 2)
    canvas.pixels = cv2.multiply(canvas.pixels, cv2.merge([clear] * 4), scale=1 / 255)
    return Overlay(canvas.pixels, framing.cell)
