"""Pairs of stills for training, far more varied than the simulator's clips: a live person, and an attack on them.

The two stills differ only in what would differ in reality. Both get the same places, windows, light, haze and camera,
and the face has the same size and position in both.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from padflow.core.records import Box, Image
from padflow.settings.simulator import PrintSettings, ReplaySettings, Scenes
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.params import FILL, Screen
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.still import simulate_still
from padflow.variants.synthetic_stills.conditions import photographed, with_veiling_glare
from padflow.variants.synthetic_stills.instruments import on_instrument
from padflow.variants.synthetic_stills.portraits import FacePlacement, Portrait
from padflow.variants.synthetic_stills.scenes import image_of, scene, tinted

LONGEST_PX = 448
WIDEST = 5.0
"""the largest width of a view, in face sizes"""
ASPECTS = (4 / 3, 4 / 3, 3 / 4, 3 / 4, 16 / 9, 9 / 16, 1)
REPLACED_EFFECTS = ("pose", "distance", "shake", "edges", "backlight", "low_resolution", "noise", "interface", "bend")
"""The simulator's effects that are switched off because this package applies its own."""

PRINT_SHARE = 0.35
PLAIN_SHARE = 0.15
"""the share of pairs that come straight from the simulator"""
BACKLIT_SHARE = 0.2
FILL_SHARE = 0.35
FLAWLESS_SHARE = 0.25
"""among attacks with a visible edge, the share whose picture has no screen or print artefacts"""
VEIL_SHARE = 0.2


class Photo(NamedTuple):
    image: Image
    face: Box


class Pair(NamedTuple):
    live: Photo
    attack: Photo
    framed: bool
    """whether an edge of the screen or the sheet is in view"""
    marked: bool
    """whether the picture has screen or print artefacts; if not, the edge is the only cue"""


@dataclass(frozen=True)
class PairGenerator:
    replay: ReplaySettings
    print: PrintSettings

    def pair(self, portrait: Portrait, seed: int) -> Pair:
        rand = Sampler(seed, "stage")
        settings = self.print if rand.chance(PRINT_SHARE) else self.replay
        if rand.chance(PLAIN_SHARE):
            return _plain(portrait, seed, settings)
        place = _placement(portrait, Sampler(seed, "layout"))
        backlit, framed = rand.chance(BACKLIT_SHARE), not rand.chance(FILL_SHARE)
        marked = not (framed and rand.chance(FLAWLESS_SHARE))
        face = _box(portrait, place)
        replaced = {name: False for name in REPLACED_EFFECTS if hasattr(settings.effects, name)}
        flat = settings.model_copy(
            update={"scenes": Scenes(fill=1, room=0), "effects": settings.effects.model_copy(update=replaced)}
        )

        shown = live = image_of(scene(portrait, place, Sampler(seed, "scene"), backlit=backlit))
        if backlit and rand.chance(0.8):  # the picture on a screen was taken elsewhere, in good light
            shown = image_of(scene(portrait, place, Sampler(seed, "scene")))
        person = light_of(simulate_still(live, seed, flat, sham=True, face=face).image)
        attack = light_of(simulate_still(shown, seed, flat, sham=not marked, face=face).image)
        medium = draw(settings, seed).medium
        assert medium is not None
        if isinstance(medium, Screen) and rand.chance(0.5):  # a camera meters the room, and the screen burns out
            attack = tinted(
                attack ** np.float32(rand.uniform(1, 1.4)), rand.log_uniform(1, 1.9) * cast(-rand.uniform(0, 0.3))
            )
        if framed:
            attack = on_instrument(attack, medium, portrait, place, Sampler(seed, "carrier"), backlit=backlit)
        # Screens already have low contrast. Live faces get haze more often, so that low contrast is not a cue.
        haze = rand.uniform(0, 1) / (4 if backlit else 1)
        person = with_veiling_glare(person, Sampler(seed, "veil")) if haze < 1.5 * VEIL_SHARE else person
        attack = with_veiling_glare(attack, Sampler(seed, "veil")) if haze < 0.75 * VEIL_SHARE else attack
        photos = [Photo(photographed(light, Sampler(seed, "conditions")), face) for light in (person, attack)]
        return Pair(photos[0], photos[1], framed=framed, marked=marked)


def _plain(portrait: Portrait, seed: int, settings: ReplaySettings | PrintSettings) -> Pair:
    """A pair straight from the simulator, like its clips."""
    live, attack = (
        simulate_still(portrait.image, seed, settings, sham=sham, face=portrait.face, longest_px=LONGEST_PX + 64)
        for sham in (True, False)
    )
    return Pair(Photo(*live[:2]), Photo(*attack[:2]), framed=attack.drawn["scene"] != FILL, marked=True)


def _placement(portrait: Portrait, rand: Sampler) -> FacePlacement:
    aspect = ASPECTS[rand.integer(0, len(ASPECTS) - 1)]
    shorter = rand.log_uniform(1.3, min(WIDEST, 2 * min(portrait.image.shape[:2]) / portrait.face_px + 0.5))
    faces = np.minimum(shorter * np.array([max(1, aspect), max(1, 1 / aspect)]), WIDEST)
    face_px = min(rand.log_uniform(55, 330), LONGEST_PX / faces.max())
    x, y = np.clip(faces * (0.5 + rand.symmetric(0.12), rand.uniform(0.35, 0.58)), 0.55, faces - 0.55) * face_px
    width, height = (2 * round(side * face_px / 2) for side in faces)
    return FacePlacement((width, height), x, y, face_px, rand.symmetric(25 if rand.chance(0.2) else 7))


def _box(portrait: Portrait, place: FacePlacement) -> Box:
    width, height = (side * place.face_px / portrait.face_px for side in portrait.face[2:])
    return Box(place.x - width / 2, place.y - height / 2, width, height)
