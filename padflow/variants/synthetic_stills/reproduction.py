"""The tones of a screen or a print, as seen by a camera that sets its exposure for the room."""

import cv2
import numpy as np

from padflow.variants.simulator import rooms
from padflow.variants.simulator.light import cast, saturate
from padflow.variants.simulator.planes import Array
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills.compositing import patches, shaded, size_of, tinted


def as_lit_screen(light: Array, rand: Sampler) -> Array:
    if rand.chance(0.5):  # brighter than the room, so that it burns out
        light = cv2.pow(light, rand.uniform(1, 1.5)) * np.float32(rand.log_uniform(1, 2.8))
    elif rand.chance(0.4):  # dimmer, so that what it mirrors shows
        mirrored = rooms.mirrored_room(rand, size_of(light), blur=rand.log_uniform(0.003, 0.05))
        veil = tinted(mirrored, rand.log_uniform(0.015, 0.09) * cast(rand.uniform(-0.6, 0.1)))
        light = cv2.scaleAdd(light, rand.log_uniform(0.25, 0.9), veil)
    if rand.chance(0.6):  # a screen's white is bluer than a lamp's
        light = tinted(light, cast(-rand.uniform(0, 0.9), rand.uniform(-0.12, 0.06)))
    if rand.chance(0.35):
        light = np.maximum(cv2.transform(light, saturate(rand.uniform(0.7, 1.5))), 0)
    if rand.chance(0.35):  # an LCD dims away from the point that faces the lens
        y, x = np.mgrid[-1:1:24j, -1:1:24j].astype(np.float32)
        off_axis = rand.uniform(0, 0.7) * (x - rand.symmetric(0.4)) ** 2 + (y - rand.symmetric(0.4)) ** 2
        light = shaded(light, np.exp(-rand.uniform(0.3, 1.3) * off_axis) * np.float32(1.15))
    return light


def as_lit_paper(light: Array, rand: Sampler) -> Array:
    """Nothing on paper is brighter than the paper, or as dark as a shadow, and ink has few blues."""
    ink = np.clip(cv2.transform(light, saturate(rand.uniform(0.55, 1.15))), 0, 1)
    red, green, blue = cv2.split(ink)
    blue = cv2.scaleAdd(cv2.max(blue - green, 0), -rand.uniform(0, 0.8), blue)
    ink = cv2.pow(cv2.merge([red, green, blue]), rand.uniform(0.95, 1.5))
    shoulder, black = np.float32(rand.uniform(0, 1.8)), np.float32(rand.log_uniform(0.003, 0.04))
    reflectance = ink * (1 + shoulder) / (1 + shoulder * ink) * (1 - black)
    sheen = black * patches(rand, 2, rand.uniform(0.1, 1))
    grain = cv2.resize(patches(rand, rand.uniform(60, 200), rand.uniform(0, 0.12)), size_of(light))
    reflectance = reflectance + (cv2.resize(sheen, size_of(light)) * grain**2)[..., None]
    lit = tinted(reflectance, rand.uniform(0.5, 0.9) * cast(rand.uniform(-0.05, 0.35), rand.symmetric(0.04)))
    return shaded(shaded(lit, patches(rand, rand.uniform(1, 3), rand.uniform(0.02, 0.2))), grain ** np.float32(0.3))
