"""What is behind a live person or a presented attack: walls, rooms, photographs, windows, screens and pictures."""

import cv2
import numpy as np

from padflow.core.records import Image
from padflow.variants.simulator import rooms
from padflow.variants.simulator.canvas import DARK, WHITE, Canvas, grown
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.planes import Array, Size, corners, rotation, scale, shift, soften, warp
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.compositing import (
    drawn_light,
    over,
    painted,
    patches,
    random_perspective,
    shaded,
    size_of,
    tinted,
)
from padflow.variants.synthetic_stills.portraits import FacePlacement, Material

PICTURE_PX = 160


def backdrop(material: Material, size: Size, rand: Sampler) -> Array:
    kind = rand.uniform(0, 1)
    if kind < 0.25:
        light = _wall(size, rand)
    elif kind < 0.7:
        light = rooms.room(rand, size, roll_degrees=rand.symmetric(8), blur=rand.log_uniform(0.0007, 0.006))
        light = np.maximum(light, 0) * np.float32(rand.log_uniform(0.35, 1.2))
    else:
        light = soften(light_of(texture(material, size, rand)), rand.log_uniform(0.3, 3))
        return light * np.float32(rand.log_uniform(0.6, 2))
    for _ in range(rand.choice((0, 0, 1, 2, 3))):
        light = _with_picture(light, material, rand)
    return light


def texture(material: Material, size: Size, rand: Sampler) -> Image:
    """A part of a photograph, or of the margin beside a portrait's head."""
    if material.photographs and rand.chance(0.5):
        image = rand.choice(material.photographs)
    else:
        portrait = rand.choice(material.portraits)
        x, _, width, _ = portrait.face
        before, after = portrait.image[:, : max(4, int(x - 0.1 * width))], portrait.image[:, int(x + 1.1 * width) :]
        image = after if after.shape[1] > 4 and rand.chance(0.5) else before
    height, width = (max(2, int(side * rand.uniform(0.45, 1))) for side in image.shape[:2])
    left, top = (rand.integer(0, max(0, spare)) for spare in (image.shape[1] - width, len(image) - height))
    part = image[top : top + height, left : left + width][:, :: rand.choice((1, -1))]
    across = int(len(part) * size[0] / size[1] / rand.uniform(1, 2)) - part.shape[1]
    part = cv2.resize(cv2.copyMakeBorder(part, 0, 0, 0, max(across, 0), cv2.BORDER_REFLECT), size)
    return cv2.transform(part, 0.6 * np.eye(3)[rand.rng.permutation(3)] + 0.4 / 3) if rand.chance(0.4) else part


def _wall(size: Size, rand: Sampler) -> Array:
    """A bare wall, with perhaps a corner and a ceiling."""
    canvas, colour = Canvas(size, np.diag([*size, 1.0])), rooms.indoor_colour(rand, 0.5, 1)
    canvas.box((-1, -1, 2, 2), colour)
    x, y = rand.uniform(0, 1), rand.uniform(-0.1, 0.4)
    if rand.chance(0.5):
        side = rand.choice((-1, 2))
        corner = np.array([(x, y), (x + rand.symmetric(0.1), 2), (side, 2), (side, -1)])
        canvas.shape(corner, colour * rand.uniform(0.75, 0.95))
    if rand.chance(0.5):
        ceiling = np.array(
            [(-1, -1), (2, -1), (2, y + rand.uniform(-0.5, 0.1)), (x, y), (-1, y - rand.uniform(0, 0.5))]
        )
        canvas.shape(ceiling, colour * rand.uniform(0.75, 1.1))
    light = drawn_light(canvas) * np.float32(rand.log_uniform(0.6, 1.7))
    return shaded(light, patches(rand, 2, rand.uniform(0.03, 0.25)))


def _with_picture(wall: Array, material: Material, rand: Sampler) -> Array:
    """A monitor, a poster or a framed photograph somewhere on the wall. It may show a face."""
    size = size_of(wall)
    if rand.chance(0.3):
        picture = cv2.resize(rand.choice(material.portraits).image, (PICTURE_PX,) * 2, interpolation=cv2.INTER_AREA)
        aspect = rand.uniform(0.8, 1.2)
    else:
        picture, aspect = texture(material, (PICTURE_PX,) * 2, rand), rand.choice((16 / 9, 16 / 9, 0.7, 1.4))
    half = max(size) * rand.log_uniform(0.04, 0.16) * np.array([aspect, 1])
    middle = shift(rand.uniform(0, size[0]), rand.uniform(0, 0.75 * size[1])) @ rotation(rand.symmetric(0.08))
    to_view = middle @ random_perspective(rand, half.max(), 0.1)
    frame = Canvas(size, to_view)
    edge = WHITE * 0.08 if rand.chance(0.5) else rooms.indoor_colour(rand)
    frame.box(grown(np.array([-half, half]), half[1] * rand.uniform(0, 0.15)), edge)
    placed = to_view @ shift(*-half) @ np.diag([*(2 * half / PICTURE_PX), 1])
    shown = warp(cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA), placed, size)
    cv2.copyTo(shown, (shown[..., 3] > 200).view(np.uint8), frame.pixels)
    if rand.chance(0.3):
        frame.text(rand, -half[0], 0.6 * half[1], 2 * half[0], 0.3 * half[1], WHITE)
    return painted(frame, wall, rand.log_uniform(0.4, 1.6))


def with_opening(wall: Array, material: Material, place: FacePlacement, rand: Sampler, *, glow: float) -> Array:
    """A window, a door or a screen right behind the head. It frames the face as an attack does, but the body hides it.

    With a `glow` above 0, it is a window that is `glow` times as bright as a white wall.
    """
    left, right = -rand.log_uniform(0.6, 3.5), rand.log_uniform(0.6, 3.5)
    top, bottom, aside = -rand.log_uniform(0.7, 3), rand.log_uniform(0.4, 3), rand.sometimes(0.35, -1.6, 1.6)
    opening = np.array([[left + aside, top], [right + aside, bottom]])
    to_view = shift(place.x, place.y) @ rotation(rand.symmetric(0.1)) @ scale(place.face_px)
    frame = Canvas(place.size, to_view @ random_perspective(rand, 3, 0.1))
    is_screen = not glow and rand.chance(0.4)
    edge = WHITE * 0.08 if is_screen or rand.chance(0.2) else rooms.indoor_colour(rand, 0.05, 0.9)
    frame.box(grown(opening, rand.log_uniform(0.03, 0.25)), edge)
    panes = frame.blank()
    panes.box(opening.ravel().tolist(), WHITE)
    if not is_screen:
        _draw_bars(panes, opening, rand)
    beyond = light_of(texture(material, place.size, rand))
    if glow:
        beyond = tinted(beyond + np.float32(rand.log_uniform(0.1, 1)), glow * cast(rand.uniform(-0.5, 0.1)))
    return over(beyond, painted(frame, wall), cv2.extractChannel(panes.pixels, 0))


def _draw_bars(panes: Canvas, opening: Array, rand: Sampler) -> None:
    """Mullions, and blinds or the folds of a curtain."""
    (left, top), (right, bottom) = opening
    bar, covering = rand.log_uniform(0.02, 0.1), rand.uniform(0, 1)
    if covering < 0.2:
        for y in np.linspace(top, bottom, rand.integer(12, 40)):
            panes.shape(corners(left, y - 0.015, right, y + 0.015), WHITE * 0.3)
    elif covering < 0.4:
        for x in rand.rng.uniform(left, right, rand.integer(8, 25)):
            panes.shape(corners(x, top, x + rand.log_uniform(0.03, 0.3), bottom), WHITE * rand.uniform(0.02, 0.3))
    for x in np.linspace(left, right, rand.integer(2, 5))[1:-1]:
        panes.shape(corners(x - bar, top, x + bar, bottom), DARK)
    for y in np.linspace(top, bottom, rand.integer(2, 4))[1:-1]:
        panes.shape(corners(left, y - bar, right, y + bar), DARK)
