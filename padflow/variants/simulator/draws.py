"""From a seed to every value of one clip.

An effect is drawn even when it is off, so switching one off changes no other.
"""

import math
from collections.abc import Mapping
from typing import Any

from padflow.core.keys import seed_of
from padflow.settings.simulator import CameraEffects, Device, PrintSettings, ReplaySettings
from padflow.variants.simulator.dice import Dice
from padflow.variants.simulator.take import DESK, FILL, HAND, Camera, Paper, Screen, Take

CLOSE_UP = 1.3
"""how much nearer the camera is, and so how much larger a screen's pixels are, when the screen fills the view"""


def draw(settings: ReplaySettings | PrintSettings, seed: int, *, sham: bool = False) -> Take:
    fills = Dice(seed, "scene").chance(settings.scenes.fill / (settings.scenes.fill + settings.scenes.room))
    medium: Screen | Paper
    if isinstance(settings, ReplaySettings):
        # Each name draws for itself, so adding a device to the list changes only the clips that it wins.
        name = max(settings.devices, key=lambda device: seed_of(seed, "device", device))
        medium = Screen(**_values(_screen(settings.device(name), seed, fills=fills), settings.effects))
        held = medium.form in ("tablet", "phone")
    else:
        name, medium, held = "paper", Paper(**_values(_paper(seed), settings.effects)), True
    scene = FILL if fills else HAND if held else DESK
    camera = Camera(**_values(_camera(seed, steady=scene != HAND), settings.effects))
    return Take(seed=seed, camera=camera, medium=None if sham else medium, device=name, scene=scene)


Groups = Mapping[str, Mapping[str, Any]]
"""The values of each effect, by its name in the settings. Those under "" cannot be switched off."""


def _values(groups: Groups, effects: CameraEffects) -> dict[str, Any]:
    chosen = (group for effect, group in groups.items() if not effect or getattr(effects, effect))
    # Rounded before use, so that the stored values are the ones that were rendered.
    return {k: float(f"{v:.4g}") if isinstance(v, float) else v for group in chosen for k, v in group.items()}


def _camera(seed: int, *, steady: bool) -> Groups:
    d = Dice(seed, "camera")
    on_tripod = d.chance(0.4) and steady
    dim = d.chance(0.15)
    return {
        "": {
            "shutter_seconds": d.ratio(1 / 60, 1 / 30) if dim else d.ratio(1 / 500, 1 / 30),
            "readout_seconds": d.between(0.008, 0.03),
            "crf": d.count(21, 27),
            "jpeg_quality": d.count(75, 96),
        },
        "pose": {
            "roll_degrees": d.around(30) if d.chance(0.35) else d.around(8),
            "yaw_degrees": d.around(15),
            "pitch_degrees": d.around(15),
        },
        "distance": {"closeness": d.between(0, 1) ** 1.5, "offset_x": d.around(0.15), "offset_y": d.around(0.08)},
        "shake": {"drift": d.between(0.003, 0.02) * (not on_tripod), "tremor": d.ratio(2e-4, 15e-4) * (not on_tripod)},
        "edges": {"edges": d.count(1, 2) * d.chance(0.3)},
        "uneven_light": {
            "side_light_ev": d.sometimes(0.5, 0, 1.2),
            "side_light_warmth": d.sometimes(0.35, -0.3, 0.3),
            "side_light_degrees": d.around(180),
            "vignette": d.between(0, 0.35),
        },
        "backlight": {"backlight_ev": d.sometimes(0.15, 0.7, 2.5)},
        "haze": {"haze": d.sometimes(0.25, 0.01, 0.1), "bloom": d.between(0, 0.06)},
        "mains": {"mains_hz": 100.0 if d.chance(0.5) else 120.0, "mains_depth": d.sometimes(0.12, 0.03, 0.15)},
        "exposure": {
            "exposure_ev": d.between(-1.6, -0.4) if dim else d.between(-0.3, 1.2),
            "exposure_start_ev": d.around(0.4),
            "adapt_seconds": d.between(0.3, 1.5),
        },
        "colour": {
            "warmth": d.around(0.35) if d.chance(0.25) else d.around(0.1),
            "tint": d.around(0.06),
            "saturation": d.between(0.82, 1.12),
            "contrast": d.between(0.88, 1.12),
        },
        "blur": {"blur_px": d.ratio(0.3, 1.2)},
        "sharpening": {"sharpening": d.between(0, 0.8)},
        "low_resolution": {"downscale": d.sometimes(0.12, 1.5, 4, otherwise=1.0)},
        "noise": {"noise_levels": d.ratio(1.5, 5) if dim else d.ratio(0.3, 1.5)},
    }


def _screen(device: Device, seed: int, *, fills: bool) -> Groups:
    d = Dice(seed, "screen")
    flickers = d.chance(device.flicker_share)
    return {
        "": {
            "form": device.form,
            "aspect": device.aspect,
            "bezel": d.between(*device.bezel),
            "pillarbox": d.chance(0.6) and device.aspect > 1 and not fills,
            "room_light": d.ratio(0.03, 0.2) if d.chance(0.15) else d.ratio(0.5, 1.8),
        },
        "tone": {
            "gamma": d.between(*device.gamma),
            "gamut": d.between(*device.gamut),
            "white_kelvin": d.between(*device.white_kelvin),
            "room_kelvin": d.between(4800, 6300),
            "washout": d.between(0.3, 1.1),
            "falloff": d.between(0.1, 0.7),
        },
        "black_lift": {"black": d.between(*device.black)},
        "ghosting": {"refresh_hz": device.refresh_hz, "response_seconds": d.between(*device.response_ms) / 1000},
        "moire": {
            "pitch_px": d.between(*device.pitch_px) * (CLOSE_UP if fills else 1),
            "lattice_strength": d.between(0.5, 1.0),
            "lattice_ceiling": d.between(0.12, 0.28),
        },
        "banding": {
            "flicker_hz": d.ratio(*device.flicker_hz) * flickers,
            "flicker_depth": d.between(0.15, 0.6) * flickers,
        },
        "reflection": {
            "reflection": d.between(*device.reflection),
            "reflection_blur": d.ratio(0.002, 0.012) if device.glossy else d.ratio(0.015, 0.05),
        },
        "glass": {
            "sparkle": d.between(0.015, 0.04) * (not device.glossy),
            "smudges": d.between(0.2, 1) * device.glossy,
        },
        "interface": {"interface": d.chance(0.4) and not fills},
    }


def _paper(seed: int) -> Groups:
    d = Dice(seed, "paper")
    photo = d.chance(0.5)  # glossy photo paper, or else an office printer's
    return {
        "": {
            "aspect": math.sqrt(2) if d.chance(0.2) else d.between(0.67, 0.8),
            "margin": d.sometimes(0.6, 0.03, 0.1),
            "room_light": d.between(0.4, 1.1),
        },
        "tone": {
            "gamma": d.between(1.9, 2.6),
            "gamut": d.between(0.6, 1.0) if photo else d.between(0.3, 0.7),
            "black": d.between(0.008, 0.025) if photo else d.between(0.03, 0.07),
            "ink_warmth": d.around(0.25),
            "ink_tint": d.around(0.12),
        },
        "halftone": {"pitch_px": d.between(1.2, 4), "lattice_strength": d.between(0.15, 0.5) * (not photo)},
        "texture": {"grain": d.between(0.004, 0.012 if photo else 0.03), "streaks": d.between(0, 0.02) * (not photo)},
        "gloss": {"gloss": d.between(0.05, 0.3) if photo else d.between(0.01, 0.06)},
        "bend": {"bend": d.around(0.6)},
    }
