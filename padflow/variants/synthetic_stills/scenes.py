"""A live person in a place and a light that the source did not have.

Pictures here are float32 light: the square of the level, with white at 1 and nothing clipped.
"""

from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from padflow.core.records import Box, Image
from padflow.media.pictures import picture_of
from padflow.variants.simulator import props, rooms
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.planes import Array, Size, Window, corners, project, shift, soften, warp
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import silhouette
from padflow.variants.synthetic_stills.portraits import FacePlacement, Portrait

PHOTOGRAPHS = {
    "skimage.data": ("motorcycle_left.png", "motorcycle_right.png", "rocket.jpg", "coffee.png", "brick.png"),
    "sklearn.datasets.images": ("china.jpg",),
}
"""Real textures and clutter with nobody in them, which these packages ship."""


def image_of(light: Array) -> Image:
    return cv2.convertScaleAbs(cv2.sqrt(np.maximum(light, 0)), alpha=255)


def over(front: Array, behind: Array, cover: Array) -> Array:
    """`cover` is uint8."""
    weight = cover.astype(np.float32)
    return cv2.blendLinear(front, behind, weight, 255 - weight)


def tinted(light: Array, gains: Array) -> Array:
    return cv2.transform(light, np.diag(gains))


def scene(portrait: Portrait, place: FacePlacement, rand: Sampler, *, backlit: bool = False) -> Array:
    image, matte, stretch = portrait.placed(place, mirrored=rand.chance(0.5))
    behind = person = light_of(image)
    if stretch > 2:  # or the shoulders would be as wide as the room
        face = Box(*np.multiply((-0.4, -0.55, 0.8, 1.1), place.face_px))
        matte = cv2.min(matte, cv2.blur(silhouette([face], place.to_view, place.size), (5, 5)))
    if portrait.below < 1.3 and place.size[1] - place.y > 1.25 * portrait.below * place.face_px:
        cloth, cover = _shirt(place, rand)
        person, matte = over(cloth, person, cover), cv2.max(matte, cover)
    person = _relit(person, place, rand)
    if rand.chance(0.8 if stretch > 2.5 else 0.4):
        behind = backdrop(place.size, rand, roll_degrees=place.roll_degrees)
    if backlit:
        behind = _with_opening(
            behind * np.float32(rand.log_uniform(0.15, 1.2)), place, rand, glow=rand.log_uniform(1, 6)
        )
        person = tinted(person, rand.log_uniform(0.08, 0.7) * cast(rand.uniform(-0.4, 0.2)))
    elif rand.chance(0.2):
        behind = _with_opening(behind, place, rand, glow=0)
    return over(person, behind, matte)


def backdrop(size: Size, rand: Sampler, *, roll_degrees: float = 0.0) -> Array:
    if rand.chance(0.5):
        light = rooms.room(rand, size, roll_degrees=roll_degrees, blur=rand.log_uniform(0.0007, 0.006))
        return np.maximum(light, 0) * np.float32(rand.log_uniform(0.35, 1.1))
    photographs = _photographs()
    image = photographs[rand.integer(0, len(photographs) - 1)][:, :: 1 if rand.chance(0.5) else -1]
    factor = rand.uniform(0.35, 1) * min(np.divide(image.shape[1::-1], size))
    width, height = (max(2, int(side * factor)) for side in size)
    left, top = rand.integer(0, image.shape[1] - width), rand.integer(0, image.shape[0] - height)
    image = cv2.resize(image[top : top + height, left : left + width], size)
    if rand.chance(0.5):
        image = cv2.transform(image, 0.6 * np.eye(3)[rand.rng.permutation(3)] + 0.4 / 3)
    return soften(light_of(image), rand.log_uniform(0.3, 3)) * np.float32(rand.log_uniform(0.6, 2))


@cache
def _photographs() -> list[Image]:
    found = [files(package).joinpath(name) for package, names in PHOTOGRAPHS.items() for name in names]
    return [picture_of(file.read_bytes()) for file in found]


def _shirt(place: FacePlacement, rand: Sampler) -> tuple[Array, Array]:
    """A shirt and its mask, for a source that ends at the collar. Stretching such a source would give a long neck."""
    wide, neckline = rand.uniform(0.95, 1.3), rand.uniform(0.72, 0.95)
    half = [(0.1, neckline), (0.24, neckline - 0.08), (0.33, 0.58), (0.55, 0.72), (0.85 * wide, 0.86), (wide, 1.15)]
    half += [(1.15 * wide, 2), (1.15 * wide, 6)]
    outline = np.vstack([half, np.multiply(half[::-1], (-1, 1))]) * place.face_px
    cover = np.zeros(place.size[::-1], np.uint8)
    cv2.fillPoly(cover, [project(place.to_view, outline).astype(np.int32)], 255)
    folds = np.exp(0.3 * rooms.smooth_noise(rand, place.size, 5) + 0.12 * rooms.smooth_noise(rand, place.size, 24))
    weave = backdrop(place.size, rand) ** np.float32(rand.uniform(0, 0.5))
    return tinted(weave * folds[..., None], rooms.indoor_colour(rand, 0.1, 0.9) ** 2), cv2.blur(cover, (3, 3))


def _relit(light: Array, place: FacePlacement, rand: Sampler) -> Array:
    """Paler and darker skin, and patches of sun and shade."""
    if rand.chance(0.5):
        light = tinted(light, rand.log_uniform(0.45, 1.4) * cast(rand.uniform(-0.45, 0.2), rand.symmetric(0.06)))
    if rand.chance(0.3):
        patches = rooms.smooth_noise(rand, place.size, rand.uniform(0.7, 2) * max(place.size) / place.face_px)
        light = light * np.exp(rand.uniform(0.15, 0.6) * np.tanh(rand.log_uniform(0.7, 4) * patches))[..., None]
    return light


def _with_opening(wall: Array, place: FacePlacement, rand: Sampler, *, glow: float) -> Array:
    """A window, a door or a picture behind the head. It frames the face as a screen does, but the body hides it."""
    unit, reach = place.face_px, int(np.hypot(*place.size))
    left, right = -unit * rand.log_uniform(0.6, 3.5), unit * rand.log_uniform(0.6, 3.5)
    top, bottom = -unit * rand.log_uniform(0.7, 3), unit * rand.log_uniform(0.4, 3)
    aside = unit * rand.sometimes(0.35, -1.6, 1.6)
    opening = np.array([[left + aside, top], [right + aside, bottom]])
    canvas = props.Canvas(Window(-reach, -reach, reach, reach), 0.5)
    canvas.box(props.grown(opening, unit * rand.log_uniform(0.03, 0.25)), rooms.indoor_colour(rand, 0.05, 0.8))
    canvas.box(opening.ravel().tolist(), props.DARK)
    panes = props.Canvas(Window(-reach, -reach, reach, reach), 0.5)
    panes.box(opening.ravel().tolist(), props.WHITE)
    bar = unit * rand.log_uniform(0.02, 0.1)
    for x in np.linspace(left + aside, right + aside, rand.integer(2, 5))[1:-1]:
        panes.box((x - bar, top, x + bar, bottom), props.DARK)
    blinds = rand.chance(0.2)
    for y in np.linspace(top, bottom, rand.integer(12, 40) if blinds else rand.integer(2, 4))[1:-1]:
        half = 0.015 * unit if blinds else bar
        panes.box((opening[0, 0], y - half, opening[1, 0], y + half), props.WHITE * 0.3 * blinds)
    to_view = place.to_view @ random_perspective(rand, 2 * unit, 0.12) @ np.linalg.inv(canvas.from_source)
    frame, glass = (warp(part.pixels, to_view, place.size) for part in (canvas, panes))
    beyond = backdrop(place.size, rand)
    if glow:
        beyond = tinted(beyond + np.float32(rand.log_uniform(0.1, 1)), glow * cast(rand.uniform(-0.5, 0.1)))
    wall = over(light_of(frame[..., :3]), wall, frame[..., 3])
    return over(beyond, wall, glass[..., 0])


def random_perspective(rand: Sampler, half_px: float, amount: float) -> Array:
    """A random homography that moves each corner of a square around the origin by up to `amount` of `half_px`."""
    square = corners(-half_px, -half_px, half_px, half_px)
    moved = square + half_px * amount * rand.rng.uniform(-1, 1, (4, 2))
    return shift(*-moved.mean(axis=0)) @ cv2.getPerspectiveTransform(
        square.astype(np.float32), moved.astype(np.float32)
    )
