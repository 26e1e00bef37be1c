"""Draws the pictures of docs/simulator.md from two public-domain portraits: `python docs/pictures/simulator.py`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from matplotlib import cbook
from skimage import data

from padflow.core.records import Image
from padflow.media.faces import load_detector
from padflow.settings import VariantSettings
from padflow.settings.simulator import DEVICES, MaskSettings, PrintSettings, ReplaySettings
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.params import Camera, Paper, Screen, SimulationParams
from padflow.variants.simulator.planes import Planes
from padflow.variants.simulator.renderer import Renderer
from padflow.variants.simulator.subject import Subject
from padflow.variants.synthetic_stills import Material, PairGenerator, Portrait

TILE_PX, COLUMNS, CAPTION_PX = 224, 5, 20

# One effect each, near the top of its range: (the medium's values, the camera's).
EFFECTS: dict[str, dict[str, tuple[Screen | Paper | None, dict[str, Any]]]] = {
    "screen": {
        "no effect": (None, {}),
        "tone": (Screen(gamut=0.7, white_kelvin=7500, room_kelvin=5500, washout=0.9, falloff=0.6), {}),
        "black_lift": (Screen(black=0.03), {}),
        "ghosting": (Screen(response_seconds=0.045), {}),
        "moire": (Screen(pitch_px=2.1, lattice_strength=1), {"blur_px": 0.4, "yaw_degrees": 12, "roll_degrees": 2}),
        "banding": (Screen(flicker_hz=360, flicker_depth=0.5), {"shutter_seconds": 0.001}),
        "reflection": (Screen(reflection=0.04, reflection_blur=0.005), {}),
        "glass: matte": (Screen(sparkle=0.04), {}),
        "glass: glossy": (Screen(smudges=1), {}),
        "interface": (Screen(interface=True, form="tablet", aspect=0.8), {}),
    },
    "paper": {
        "tone": (Paper(gamut=0.4, black=0.05, ink_warmth=0.2), {}),
        "halftone": (Paper(pitch_px=3, lattice_strength=0.5), {"blur_px": 0.4}),
        "texture": (Paper(grain=0.03, streaks=0.02), {}),
        "gloss": (Paper(gloss=0.3), {}),
        "bend": (Paper(bend=0.6, margin=0.1), {}),
    },
    "camera": {
        "no effect": (None, {}),
        "pose": (None, {"roll_degrees": 20, "yaw_degrees": 15}),
        "distance": (None, {"closeness": 1.0}),
        "shake": (None, {"drift": 0.02, "tremor": 0.0015}),
        "edges": (None, {"edges": 2}),
        "uneven_light": (None, {"side_light_ev": 1.2, "side_light_warmth": 0.3, "vignette": 0.35}),
        "backlight": (None, {"backlight_ev": 2.0}),
        "haze": (None, {"haze": 0.1, "bloom": 0.06}),
        "mains": (None, {"mains_depth": 0.15, "shutter_seconds": 0.002, "readout_seconds": 0.03}),
        "exposure": (None, {"exposure_ev": 1.2}),
        "colour": (None, {"warmth": 0.35, "saturation": 0.85}),
        "blur": (None, {"blur_px": 1.2}),
        "sharpening": (None, {"sharpening": 0.8}),
        "low_resolution": (None, {"downscale": 4.0}),
        "noise": (None, {"noise_levels": 5.0, "exposure_ev": -1.0}),
    },
}


def subject_of(portrait: Image, side: int) -> Subject:
    square = cv2.resize(portrait, (side, side), interpolation=cv2.INTER_AREA)
    return Subject.at(square, load_detector("auto").detect(square)[0].box)


def photograph(params: SimulationParams, subject: Subject, moved_px: int = 0) -> Image:
    """The second frame of a clip."""
    renderer = Renderer(params, subject)
    renderer.render(Planes.of(np.roll(subject.portrait, moved_px, axis=1)), 0)
    return renderer.render(Planes.of(subject.portrait), 1 / 30).rgb(subject.size)


def save(name: str, tiles: list[tuple[str, Image]], columns: int = COLUMNS) -> None:
    def captioned(title: str, picture: Image) -> Image:
        small = cv2.resize(picture, (TILE_PX, TILE_PX), interpolation=cv2.INTER_AREA)
        tile = cv2.copyMakeBorder(small, 0, CAPTION_PX, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        return cv2.putText(tile, title, (4, TILE_PX + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (0, 0, 0), 1, cv2.LINE_AA)

    rows = [np.hstack([captioned(*tile) for tile in tiles[at : at + columns]]) for at in range(0, len(tiles), columns)]
    PIL.Image.fromarray(np.vstack(rows)).save(Path(__file__).with_name(f"simulator-{name}.jpg"), quality=72)


def devices(subject: Subject) -> Iterator[tuple[str, Image]]:
    for title, scenes, sham in (
        ("", {"fill": 0}, False),
        (", filling", {"room": 0}, False),
        (", sham", {"fill": 0}, True),
    ):
        for seed, name in enumerate(DEVICES, start=1):
            settings = ReplaySettings.model_validate({"devices": [name], "scenes": scenes})
            yield name + title, photograph(draw(settings, seed, sham=sham), subject)


def effects(group: str, subject: Subject) -> Iterator[tuple[str, Image]]:
    for title, (medium, camera) in EFFECTS[group].items():
        params = SimulationParams(seed=3, camera=Camera(**camera), medium=medium)
        yield title, photograph(replace(params, scene="hand") if title in ("interface", "bend") else params, subject, 8)


def masks(subject: Subject) -> Iterator[tuple[str, Image]]:
    for seed, worn in enumerate((1, 1, 1, 0, 0)):
        yield "worn" if worn else "held", photograph(draw(MaskSettings(worn_share=worn), seed), subject)


def stills(subjects: list[Subject]) -> Iterator[tuple[str, Image]]:
    material = Material([Portrait(subject.portrait, subject.face) for subject in subjects])
    for seed in range(9):
        pair = PairGenerator(VariantSettings()).pair(material.portraits[seed % len(subjects)], material, seed)
        for title, (image, _) in (("live", pair.live), (pair.attack_type, pair.attack)):
            yield title, np.array(PIL.ImageOps.pad(PIL.Image.fromarray(image), (TILE_PX, TILE_PX), color="white"))


if __name__ == "__main__":
    with cbook.get_sample_data("grace_hopper.jpg") as file:
        hopper = subject_of(np.asarray(PIL.Image.open(file))[:512], TILE_PX)
    astronaut = subject_of(cv2.convertScaleAbs(data.astronaut()[:400, 30:430], alpha=0.8), 400)
    prints = [(f"print, seed {seed}", photograph(draw(PrintSettings(), seed), astronaut)) for seed in range(COLUMNS)]
    save("devices", list(devices(astronaut)), len(DEVICES))
    save("screen", list(effects("screen", hopper)))
    save("camera", list(effects("camera", hopper)))
    save("paper", [*prints, *effects("paper", hopper)])
    save("masks", list(masks(astronaut)))
    save("stills", list(stills([astronaut, hopper])), 6)
