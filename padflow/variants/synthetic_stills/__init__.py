"""Pairs of stills for training, far more varied than the simulator's clips: a live person, and an attack on them.

The two stills differ only in what would differ in reality. Both get the same places, windows, light, haze and camera,
and the face has the same size and position in both.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from padflow.core.records import Box, Image
from padflow.settings import VariantSettings
from padflow.settings.simulator import PrintSettings, ReplaySettings, Scenes
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.light import light_of
from padflow.variants.simulator.params import Paper, Screen
from padflow.variants.simulator.planes import Array
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.simulator.still import simulate_still
from padflow.variants.synthetic_stills.compositing import image_of, painted
from padflow.variants.synthetic_stills.conditions import photographed, with_highlights, with_veiling_glare
from padflow.variants.synthetic_stills.instruments import Instrument
from padflow.variants.synthetic_stills.masks import as_mask
from padflow.variants.synthetic_stills.placement import face_box, tight_crop, whole_frame
from padflow.variants.synthetic_stills.portraits import FacePlacement, Material, Portrait
from padflow.variants.synthetic_stills.reproduction import as_lit_paper, as_lit_screen
from padflow.variants.synthetic_stills.scenes import scene

REPLACED_EFFECTS = ("pose", "distance", "shake", "edges", "backlight", "low_resolution", "noise", "interface", "bend")
"""The simulator's effects that are switched off because this package applies its own."""
FINE_EFFECTS = ("moire", "glass", "banding", "halftone", "texture")
"""The simulator's effects that are too fine for most webcams to show."""

REPLAY, PRINT, MASK = "replay", "print", "mask"
ATTACK_TYPES = {REPLAY: 0.55, PRINT: 0.28, MASK: 0.17}
CROP_SHARE = 0.12
"""the share of pairs that show nothing but the face"""
BACKLIT_SHARE = 0.18
FILL_SHARES = {REPLAY: 0.25, PRINT: 0.55, MASK: 0.0}
"""by type, the share of attacks that fill the view"""
FLAWLESS_SHARE = 0.25
"""among attacks with a visible edge, the share whose picture has no screen or print artefacts"""
FINE_SHARE = 0.4
"""the share of pairs that keep `FINE_EFFECTS`"""
FILMED_SHARE = 0.6
VEIL_SHARE = 0.2
"""the share of attacks with veiling glare"""


class Photo(NamedTuple):
    image: Image
    face: Box


class Pair(NamedTuple):
    live: Photo
    attack: Photo
    attack_type: str
    marked: bool
    """whether the picture has screen or print artefacts; if not, the edge is the only cue"""
    cover: Array
    """uint8, 255 where the attack shows a reproduction"""


class Attack(NamedTuple):
    """What one pair shows."""

    type: str
    cropped: bool
    framed: bool
    """whether an edge of the screen or the paper is in view"""
    marked: bool
    backlit: bool
    fine: bool
    filmed: bool
    """whether both stills pass through the camera of the simulator's clips, and the attack through their medium"""
    regraded: bool
    """whether the attack's tones are changed as `reproduction` does"""

    @staticmethod
    def drawn(rand: Sampler) -> "Attack":
        kind = str(rand.rng.choice(list(ATTACK_TYPES), p=list(ATTACK_TYPES.values())))
        cropped = kind != MASK and rand.chance(CROP_SHARE)
        framed = not (cropped or rand.chance(FILL_SHARES[kind]))
        marked = not (framed and rand.chance(FLAWLESS_SHARE))
        backlit, fine = kind != MASK and rand.chance(BACKLIT_SHARE), rand.chance(FINE_SHARE)
        filmed = rand.chance(FILMED_SHARE)
        return Attack(kind, cropped, framed, marked, backlit, fine, filmed, marked and (not filmed or rand.chance(0.6)))


@dataclass(frozen=True)
class PairGenerator:
    settings: VariantSettings

    def pair(self, portrait: Portrait, material: Material, seed: int) -> Pair:
        attack, rand = Attack.drawn(Sampler(seed, "attack")), Sampler(seed, "stage")
        place = tight_crop(rand) if attack.cropped else whole_frame(rand, far=attack.framed and attack.type != MASK)
        face, live = face_box(portrait, place), scene(portrait, material, place, Sampler(seed, "scene"), attack.backlit)
        shown = live
        if attack.backlit and attack.framed and rand.chance(0.8):  # the picture was taken elsewhere, in good light
            shown = scene(portrait, material, place, Sampler(seed, "scene"), backlit=False)
        presented, cover = self._presented(shown, attack, portrait, material, place, seed)
        person = with_highlights(self._filmed(live, attack, face, seed, sham=True), rand)
        # Screens already have low contrast. Live faces get haze more often, so that low contrast is not a cue.
        haze = rand.uniform(0, 1) / (4 if attack.backlit else 1)
        person = with_veiling_glare(person, Sampler(seed, "veil")) if haze < 1.25 * VEIL_SHARE else person
        presented = with_veiling_glare(presented, Sampler(seed, "veil")) if haze < VEIL_SHARE else presented
        photos = [Photo(photographed(light, face, Sampler(seed, "conditions")), face) for light in (person, presented)]
        return Pair(photos[0], photos[1], attack.type, marked=attack.marked, cover=cover)

    def _presented(
        self, shown: Array, attack: Attack, portrait: Portrait, material: Material, place: FacePlacement, seed: int
    ) -> tuple[Array, Array]:
        """The camera's view of an attack that reproduces `shown`, and the mask of that reproduction."""
        rand, medium, instrument = Sampler(seed, "instrument"), draw(self._flat(attack), seed).medium, None
        assert isinstance(medium, Screen | Paper)
        if attack.framed and attack.type != MASK:
            instrument = Instrument(medium, place, rand.choice(material.portraits).skin, rand)
            shown = painted(instrument.page, shown)
        light = self._filmed(shown, attack, face_box(portrait, place), seed, sham=not attack.marked)
        if attack.regraded:
            light = as_lit_screen(light, rand) if attack.type == REPLAY else as_lit_paper(light, rand)
        if attack.type == MASK:
            return as_mask(light, portrait, material, place, rand, self.settings.mask.worn_share)
        if instrument:
            return instrument.in_a_room(light, material, backlit=attack.backlit), instrument.cover
        return light, np.full(place.size[::-1], 255, np.uint8)

    def _filmed(self, light: Array, attack: Attack, face: Box, seed: int, *, sham: bool) -> Array:
        image = image_of(light)
        if attack.filmed:
            image = simulate_still(image, seed, self._flat(attack), sham=sham, face=face).image
        return light_of(image)

    def _flat(self, attack: Attack) -> ReplaySettings | PrintSettings:
        """The settings under which the simulator films a picture head on, with no edge in view."""
        settings = self.settings.replay if attack.type == REPLAY else self.settings.print
        unwanted = REPLACED_EFFECTS + (() if attack.fine else FINE_EFFECTS)
        off = {name: False for name in unwanted if hasattr(settings.effects, name)}
        return settings.model_copy(
            update={"scenes": Scenes(fill=1, room=0), "effects": settings.effects.model_copy(update=off)}
        )
