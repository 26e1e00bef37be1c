"""The shape of a still, and the size and place of the face in it."""

import numpy as np

from padflow.core.records import Box
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.portraits import FacePlacement, Portrait

LONGEST_PX = 512
WIDEST = 8.0
"""the largest width of a view, in face sizes"""
ASPECTS = (4 / 3, 4 / 3, 4 / 3, 3 / 4, 3 / 4, 16 / 9, 9 / 16, 1)


def whole_frame(rand: Sampler, *, far: bool) -> FacePlacement:
    """`far` makes small faces more common."""
    aspect = rand.choice(ASPECTS)
    shorter = rand.log_uniform(1.25, 6 if far or rand.chance(0.3) else 3)
    faces = np.minimum(shorter * np.array([max(1, aspect), max(1, 1 / aspect)]), WIDEST)
    face_px = min(rand.log_uniform(70, 400), LONGEST_PX / faces.max())
    across = 0.5 + rand.symmetric(0.35 if rand.chance(0.3) else 0.1)
    down = rand.uniform(0.25, 0.8) if rand.chance(0.25) else rand.uniform(0.35, 0.58)
    x, y = np.clip(faces * (across, down), 0.5, faces - 0.5) * face_px
    width, height = (2 * round(side * face_px / 2) for side in faces)
    return FacePlacement(
        (width, height), x, y, face_px, rand.symmetric(28 if rand.chance(0.2) else 7), rand.chance(0.5)
    )


def tight_crop(rand: Sampler) -> FacePlacement:
    face_px, tall = rand.log_uniform(60, 300), rand.uniform(0.75, 1.3)
    width, height = (2 * round(side * face_px / 2) for side in (tall * rand.uniform(0.72, 1), tall))
    return FacePlacement((width, height), width / 2, height / 2, face_px, rand.symmetric(7), rand.chance(0.5))


def face_box(portrait: Portrait, place: FacePlacement) -> Box:
    width, height = (side * place.face_px / portrait.face_px for side in portrait.face[2:])
    return Box(place.x - width / 2, place.y - height / 2, width, height)
