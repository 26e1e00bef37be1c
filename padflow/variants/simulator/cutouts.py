"""A printed face that has been cut out, for clips and stills alike.

Points are in face sizes, from the centre of the face's box.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from padflow.core.records import Box, Image
from padflow.variants.simulator.canvas import DARK, WHITE, Canvas, ellipse, rounded
from padflow.variants.simulator.planes import Array, shift, soften, warp
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.subject import centre

FRONTAL_EYES = np.array([(-0.18, -0.11), (0.18, -0.11)])


def eyes_of(face: Box, eyes_px: Sequence[Sequence[float]] | None) -> Array:
    """Where they are not known, the face is taken to look at the camera."""
    return np.subtract(eyes_px, centre(face)) / max(face[2:]) if eyes_px else FRONTAL_EYES


def draw_cutout(
    canvas: Canvas, printed: Image, rand: Sampler, *, eyes: Array, skin: Array, worn: bool, matte: Array | None = None
) -> Array:
    """Draw the paper, its shadow and perhaps a hand on an empty canvas, and return where the paper is.

    `printed` has the canvas's size. With a `matte` of the person in it, the scissors also follow the hair.
    """
    paper, unit = canvas.blank(), float(np.hypot(*canvas.from_source[:2, 0]))
    paper.shape(_outline(rand, eyes, worn=worn), WHITE)
    for hole in _holes(rand, eyes) if rand.chance(0.75 if worn else 0.3) else ():
        paper.shape(hole, DARK, opacity=0)
    cover = cv2.extractChannel(paper.pixels, 3)
    if matte is not None:
        cover = cv2.min(cover, cv2.blur(cv2.threshold(matte, 100, 255, cv2.THRESH_BINARY)[1], (2, 2)))

    def moved(across: float, down: float) -> Array:
        return warp(cover, shift(unit * across, unit * down), canvas.size)

    shadow = soften(moved(rand.symmetric(0.05), rand.uniform(0, 0.07)), unit * rand.log_uniform(0.015, 0.07))
    cv2.insertChannel(cv2.convertScaleAbs(shadow, alpha=rand.uniform(0.2, 0.8)), canvas.pixels, 3)
    if rand.chance(0.4):  # the cut edge shows the paper's white core
        canvas.paste(np.full_like(printed, rand.integer(140, 230)), moved(rand.symmetric(0.008), rand.symmetric(0.008)))
    canvas.paste(printed, cover)
    if rand.chance(0.15 if worn else 0.6):
        _draw_hand(canvas, rand, skin)
    return cover


def _outline(rand: Sampler, eyes: Array, *, worn: bool) -> Array:
    """A worn mask is the face alone. A held one has the hair, and often the neck."""
    if worn:
        middle = 0.4 * eyes[:, 0].mean()
        outline = _head(rand, middle, rand.uniform(0.35, 0.45), rand.uniform(0.42, 0.72), rand.uniform(0.45, 0.56))
    else:
        outline = _head(rand, 0, rand.uniform(0.42, 0.58), rand.uniform(0.62, 0.85), rand.uniform(0.52, 0.6))
        outline = _with_neck(rand, outline) if rand.chance(0.75) else outline
    return outline + rand.rng.normal(0, 0.004, outline.shape)


def _holes(rand: Sampler, eyes: Array) -> list[Array]:
    """For the eyes, and sometimes for the mouth and the nose."""
    half_width, middle, square = rand.uniform(0.06, 0.11), eyes[:, 0].mean(), rand.chance(0.15)
    half = half_width * np.array([1, rand.uniform(0.4, 0.8)])
    holes = [
        rounded((*(eye - half), *(eye + half)), 0.01) if square else ellipse(*eye, *half)
        for eye in eyes + rand.rng.normal(0, 0.008, (2, 2))
    ]
    if rand.chance(0.25):
        holes.append(ellipse(middle, 0.27, rand.uniform(0.11, 0.17), rand.uniform(0.035, 0.07)))
    if rand.chance(0.15):
        holes.append(np.add([(0, -0.1), (0.11, 0.14), (-0.11, 0.14)], (middle, 0)))
    return holes


def _head(rand: Sampler, x: float, half_width: float, above: float, below: float) -> Array:
    """An egg that narrows to the chin. It starts at the chin and runs clockwise."""
    turn = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    down = np.cos(turn)
    across = -np.sign(np.sin(turn)) * np.abs(np.sin(turn)) ** rand.uniform(0.7, 1)
    jaw = 1 - rand.uniform(0.05, 0.3) * np.maximum(down, 0)
    return np.column_stack([x + half_width * across * jaw, down * np.where(down > 0, below, above)])


def _with_neck(rand: Sampler, head: Array) -> Array:
    neck, shoulders, bottom = rand.uniform(0.24, 0.34), rand.log_uniform(0.3, 0.75), rand.uniform(0.68, 1.0)
    collar = 0.45 + 0.35 * (bottom - 0.45)
    right = np.array([(neck, 0.45), (neck, collar), (shoulders, bottom - 0.12), (shoulders, bottom)])
    left = right[::-1] * (-1, 1) + (0, rand.symmetric(0.04))
    return np.vstack([head[head[:, 1] < 0.4], right, [(0, bottom + rand.sometimes(0.4, 0, 0.12))], left])


def _draw_hand(canvas: Canvas, rand: Sampler, skin: Array) -> None:
    """A hand that holds a cut-out from below."""
    side = rand.choice((-1, 1))
    palm = np.array([side * rand.uniform(0.1, 0.45), rand.uniform(0.95, 1.25)])
    canvas.limb(np.add(palm, (side * rand.uniform(0.2, 1), 2)), palm, 0.2, skin)
    for finger in range(rand.integer(1, 4)):
        knuckle = np.add(palm, (side * 0.05 * finger, 0.09 * finger - 0.12))
        tip = np.add(knuckle, (-side * rand.uniform(0.15, 0.35), -rand.uniform(0.1, 0.3)))
        canvas.limb(knuckle, tip, 0.055, skin * rand.uniform(0.9, 1.1))
