"""A person cut out of their portrait, with the body that the portrait lacks, in another light."""

from typing import NamedTuple

import cv2
import numpy as np

from padflow.variants.simulator import rooms
from padflow.variants.simulator.canvas import WHITE, Canvas, ellipse
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.planes import Array, corners
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.backdrops import texture
from padflow.variants.synthetic_stills.compositing import drawn_light, over, patches, shaded, tinted
from padflow.variants.synthetic_stills.portraits import FacePlacement, Material, Portrait


class PlacedPerson(NamedTuple):
    light: Array
    matte: Array
    background: Array
    """the whole portrait, stretched to fill the view"""
    stretch: float


def person_in(portrait: Portrait, material: Material, place: FacePlacement, rand: Sampler) -> PlacedPerson:
    image, matte, stretch = portrait.placed(place)
    background = light = light_of(image)
    if stretch > 2:  # or the shoulders would be as wide as the room
        body = Canvas(place.size, place.to_view)
        body.shape(ellipse(0, -0.05, 0.72, 0.95), WHITE)
        body.shape(_torso(1.0, 0.5), WHITE)
        matte = cv2.min(matte, cv2.blur(cv2.extractChannel(body.pixels, 3), (5, 5)))
    if place.bounds[1, 1] > 1.3 * portrait.below + 0.1 and portrait.below < 2:
        cloth, cover = _shirt(material, place, rand)
        light, matte = over(cloth, light, cover), cv2.max(matte, cover)
    return PlacedPerson(_relit(light, place, rand), matte, background, stretch)


def raised_hand(portrait: Portrait, place: FacePlacement, rand: Sampler) -> Canvas:
    """A hand near the head, which may hold a phone. Without these, any drawn finger would mean an attack."""
    canvas, skin = Canvas(place.size, place.to_view), portrait.skin * rand.uniform(0.7, 1.1)
    palm = np.array([rand.choice((-1, 1)) * rand.uniform(0.6, 1.5), rand.uniform(0, 1)])
    canvas.limb(palm * (1.4, 0) + (0, 3), palm, 0.2, skin)
    if rand.chance(0.4):
        half = np.array([0.2, 0.42])
        canvas.box((*(palm - half - (0, 0.2)), *(palm + half - (0, 0.2))), rooms.indoor_colour(rand, 0.05, 0.6), 0.06)
    reach = np.array([rand.symmetric(0.3), -rand.uniform(0.15, 0.45)])
    for finger in np.linspace(-0.16, 0.16, 4):
        knuckle = palm + np.array([finger, -0.1])
        canvas.limb(knuckle, knuckle + reach * rand.uniform(0.8, 1.1), 0.055, skin)
    return canvas


def _torso(wide: float, neckline: float) -> Array:
    half = [(0.1, neckline), (0.22, neckline - 0.07), (0.3, 0.55), (0.55, 0.7), (0.85 * wide, 0.84), (wide, 1.12)]
    half += [(1.2 * wide, 2.2), (1.15 * wide, 3.2), (0.9 * wide, 3.4), (0.8 * wide, 8)]
    return np.vstack([half, np.multiply(half[::-1], (-1, 1))])


def _shirt(material: Material, place: FacePlacement, rand: Sampler) -> tuple[Array, Array]:
    """A shirt and its mask, for a source that ends at the collar. Stretching such a source would give a long neck."""
    wide, neckline, colour = rand.uniform(0.95, 1.3), rand.uniform(0.72, 0.95), _cloth_colour(rand)
    outline, cloth = Canvas(place.size, place.to_view), Canvas(place.size, place.to_view)
    outline.shape(_torso(wide, neckline), WHITE)
    cloth.box((-2, 0, 2, 9), colour)
    style, other = rand.uniform(0, 1), _cloth_colour(rand)
    if style < 0.25:
        pitch, upright = rand.log_uniform(0.12, 0.4), rand.chance(0.5)
        for start in np.arange(-2, 4, pitch):
            stripe = corners(start, -2, start + pitch * 0.4, 4)
            cloth.shape(stripe if upright else stripe[:, ::-1], other)
    elif style < 0.5:  # a jacket over a shirt, and perhaps a tie
        cloth.shape(np.array([(-0.34, 0.5), (0.34, 0.5), (0.1, 2.4), (-0.1, 2.4)]), other)
        if rand.chance(0.5):
            cloth.shape(np.array([(-0.05, 0.7), (0.05, 0.7), (0.11, 2.2), (-0.11, 2.2)]), _cloth_colour(rand))
    elif style < 0.6:
        cloth.text(rand, -0.6, 1.3, 1.2, 0.3, other)
    for side in (-1, 1):  # the gap under each arm
        cloth.shape(np.array([(0.72, 1.5), (0.85, 3.4), (0.74, 3.4)]) * (side * wide, 1), colour * 0.5)
    light = drawn_light(cloth)
    weave = cv2.cvtColor(texture(material, (128, 128), rand), cv2.COLOR_RGB2GRAY).astype(np.float32) + 20
    light = shaded(shaded(light, patches(rand, 8, 0.25)), (weave / weave.mean()) ** np.float32(rand.uniform(0.1, 0.9)))
    return light, cv2.blur(cv2.extractChannel(outline.pixels, 3), (3, 3))


def _cloth_colour(rand: Sampler) -> Array:
    return rand.rng.uniform(0.05, 0.85, 3) if rand.chance(0.3) else rooms.indoor_colour(rand, 0.08, 0.95)


def _relit(light: Array, place: FacePlacement, rand: Sampler) -> Array:
    """Paler and darker skin, and patches of sun and shade."""
    if rand.chance(0.5):
        light = tinted(light, rand.log_uniform(0.4, 1.2) * cast(rand.uniform(-0.3, 0.2), rand.symmetric(0.05)))
    if rand.chance(0.3):
        blotches = np.log(patches(rand, rand.uniform(0.7, 2) * max(place.size) / place.face_px, 1))
        light = shaded(light, np.exp(rand.uniform(0.15, 0.6) * np.tanh(rand.log_uniform(0.7, 4) * blotches)))
    return light
