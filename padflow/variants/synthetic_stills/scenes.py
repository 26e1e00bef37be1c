"""A live person with a new background, new lighting and perhaps other people."""

from dataclasses import replace

import numpy as np

from padflow.variants.simulator.light import cast
from padflow.variants.simulator.planes import Array, soften
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.backdrops import backdrop, with_opening
from padflow.variants.synthetic_stills.compositing import over, painted, tinted
from padflow.variants.synthetic_stills.people import person_in, raised_hand
from padflow.variants.synthetic_stills.portraits import FacePlacement, Material, Portrait

COMPANY_SHARE = 0.25
HAND_SHARE = 0.1


def scene(portrait: Portrait, material: Material, place: FacePlacement, rand: Sampler, backlit: bool) -> Array:
    person = person_in(portrait, material, place, rand)
    behind, front = person.background, person.light
    if rand.chance(0.9 if person.stretch > 5 else 0.6 if person.stretch > 2 else 0.25):
        behind = backdrop(material, place.size, rand)
        if rand.chance(0.25):  # the portrait's own background fades out, so that no cut runs along the hair
            behind = over(person.background, behind, soften(person.matte, 0.15 * place.face_px))
    if backlit:
        dimmed = behind * np.float32(rand.log_uniform(0.15, 1.2))
        behind = with_opening(dimmed, material, place, rand, glow=rand.log_uniform(1, 6))
        front = tinted(front, rand.log_uniform(0.15, 0.8) * cast(rand.uniform(-0.4, 0.2)))
    elif rand.chance(0.2):
        behind = with_opening(behind, material, place, rand, glow=0)
    if np.ptp(place.bounds[:, 0]) > 2.8 and rand.chance(COMPANY_SHARE):
        for side in rand.rng.permutation([-1, 1])[: rand.integer(1, 2)]:
            companion = person_in(rand.choice(material.portraits), material, _beside(place, side, rand), rand)
            behind = over(companion.light, behind, companion.matte)
    whole = over(front, behind, person.matte)
    if rand.chance(HAND_SHARE):
        whole = painted(raised_hand(portrait, place, rand), whole, 0.3 if backlit else 0.9)
    return whole


def _beside(place: FacePlacement, side: int, rand: Sampler) -> FacePlacement:
    return replace(
        place,
        x=place.x + side * place.face_px * rand.uniform(1.1, 2.2),
        y=place.y + place.face_px * rand.symmetric(0.4),
        face_px=place.face_px * rand.uniform(0.55, 1),
        roll_degrees=place.roll_degrees + rand.symmetric(8),
        mirrored=not place.mirrored,
    )
