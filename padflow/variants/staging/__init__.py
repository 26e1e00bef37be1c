"""Pairs of stills for training, far more varied than the simulator's clips: a live person, and an attack on them.

Whatever does not tell the two apart in life is made to tell nothing here. Both get the same places, windows, light,
haze and camera, and the face has the same size and place in both.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from padflow.core.records import Box, Image
from padflow.settings.simulator import PrintSettings, ReplaySettings, Scenes
from padflow.variants.simulator.dice import Dice
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.light import cast, light_of
from padflow.variants.simulator.still import simulate_still
from padflow.variants.simulator.take import FILL, Screen
from padflow.variants.staging.carriers import carried
from padflow.variants.staging.conditions import photographed, veiled
from padflow.variants.staging.portraits import Layout, Portrait
from padflow.variants.staging.scenes import image_of, scene, tinted

LONGEST_PX = 448
WIDEST = 5.0
"""faces across a view, at most"""
ASPECTS = (4 / 3, 4 / 3, 3 / 4, 3 / 4, 16 / 9, 9 / 16, 1)
STAGED_EFFECTS = ("pose", "distance", "shake", "edges", "backlight", "low_resolution", "noise", "interface", "bend")
"""those of the simulator that are done here instead"""

PRINT_SHARE = 0.35
PLAIN_SHARE = 0.15
"""as the simulator films them, with no staging"""
BACKLIT_SHARE = 0.2
FILL_SHARE = 0.35
FLAWLESS_SHARE = 0.25
"""of those with a frame in view: the picture itself shows no medium"""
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
    """whether the picture itself shows the medium; if not, only the frame gives it away"""


@dataclass(frozen=True)
class Stage:
    replay: ReplaySettings
    print: PrintSettings

    def pair(self, portrait: Portrait, seed: int) -> Pair:
        dice = Dice(seed, "stage")
        settings = self.print if dice.chance(PRINT_SHARE) else self.replay
        if dice.chance(PLAIN_SHARE):
            return _plain(portrait, seed, settings)
        layout = _layout(portrait, Dice(seed, "layout"))
        backlit, framed = dice.chance(BACKLIT_SHARE), not dice.chance(FILL_SHARE)
        marked = not (framed and dice.chance(FLAWLESS_SHARE))
        face = _box(portrait, layout)
        staged = {name: False for name in STAGED_EFFECTS if hasattr(settings.effects, name)}
        flat = settings.model_copy(
            update={"scenes": Scenes(fill=1, room=0), "effects": settings.effects.model_copy(update=staged)}
        )

        shown = live = image_of(scene(portrait, layout, Dice(seed, "scene"), backlit=backlit))
        if backlit and dice.chance(0.8):  # the picture on a screen was taken elsewhere, in good light
            shown = image_of(scene(portrait, layout, Dice(seed, "scene")))
        person = light_of(simulate_still(live, seed, flat, sham=True, face=face).image)
        attack = light_of(simulate_still(shown, seed, flat, sham=not marked, face=face).image)
        medium = draw(settings, seed).medium
        assert medium is not None
        if isinstance(medium, Screen) and dice.chance(0.5):  # a camera meters the room, and the screen burns out
            attack = tinted(
                attack ** np.float32(dice.between(1, 1.4)), dice.ratio(1, 1.9) * cast(-dice.between(0, 0.3))
            )
        if framed:
            attack = carried(attack, medium, portrait, layout, Dice(seed, "carrier"), backlit=backlit)
        # A screen's black is lifted already. Haze on live faces more often keeps low contrast from meaning an attack.
        haze = dice.between(0, 1) / (4 if backlit else 1)
        person = veiled(person, Dice(seed, "veil")) if haze < 1.5 * VEIL_SHARE else person
        attack = veiled(attack, Dice(seed, "veil")) if haze < 0.75 * VEIL_SHARE else attack
        photos = [Photo(photographed(light, Dice(seed, "conditions")), face) for light in (person, attack)]
        return Pair(photos[0], photos[1], framed=framed, marked=marked)


def _plain(portrait: Portrait, seed: int, settings: ReplaySettings | PrintSettings) -> Pair:
    """As the simulator's clips are."""
    live, attack = (
        simulate_still(portrait.image, seed, settings, sham=sham, face=portrait.face, longest_px=LONGEST_PX + 64)
        for sham in (True, False)
    )
    return Pair(Photo(*live[:2]), Photo(*attack[:2]), framed=attack.drawn["scene"] != FILL, marked=True)


def _layout(portrait: Portrait, dice: Dice) -> Layout:
    aspect = ASPECTS[dice.count(0, len(ASPECTS) - 1)]
    shorter = dice.ratio(1.3, min(WIDEST, 2 * min(portrait.image.shape[:2]) / portrait.face_px + 0.5))
    faces = np.minimum(shorter * np.array([max(1, aspect), max(1, 1 / aspect)]), WIDEST)
    face_px = min(dice.ratio(55, 330), LONGEST_PX / faces.max())
    x, y = np.clip(faces * (0.5 + dice.around(0.12), dice.between(0.35, 0.58)), 0.55, faces - 0.55) * face_px
    width, height = (2 * round(side * face_px / 2) for side in faces)
    return Layout((width, height), x, y, face_px, dice.around(25 if dice.chance(0.2) else 7))


def _box(portrait: Portrait, layout: Layout) -> Box:
    width, height = (side * layout.face_px / portrait.face_px for side in portrait.face[2:])
    return Box(layout.x - width / 2, layout.y - height / 2, width, height)
