"""Samples all the parameters of one simulated clip from a seed.

An effect is drawn even when it is off, so switching one off changes no other.
"""

import math
from collections.abc import Mapping
from typing import Any

from padflow.core.keys import seed_of
from padflow.settings.simulator import AttackSettings, CameraEffects, Device, MaskSettings, ReplaySettings
from padflow.variants.simulator.params import DESK, FILL, HAND, Camera, Mask, Paper, Screen, SimulationParams
from padflow.variants.simulator.sampler import Sampler

CLOSE_UP = 1.3
"""how much nearer the camera is, and so how much larger a screen's pixels are, when the screen fills the view"""


def draw(settings: AttackSettings, seed: int, *, sham: bool = False) -> SimulationParams:
    fills = not isinstance(settings, MaskSettings) and Sampler(seed, "scene").chance(settings.scenes.fill_share)
    medium: Screen | Paper | Mask
    if isinstance(settings, MaskSettings):
        name, medium, held = "mask", Mask(**_values(_mask(seed, settings.worn_share), settings.effects)), True
    elif isinstance(settings, ReplaySettings):
        # Rendezvous hashing: adding a device to the list changes only the clips that now get that device.
        name = max(settings.devices, key=lambda device: seed_of(seed, "device", device))
        medium = Screen(**_values(_screen(settings.device(name), seed, fills=fills), settings.effects))
        held = medium.form in ("tablet", "phone")
    else:
        name, medium, held = "paper", Paper(**_values(_paper(seed), settings.effects)), True
    scene = FILL if fills else HAND if held else DESK
    camera = Camera(**_values(_camera(seed, steady=scene != HAND), settings.effects))
    return SimulationParams(seed=seed, camera=camera, medium=None if sham else medium, device=name, scene=scene)


Groups = Mapping[str, Mapping[str, Any]]
"""The values of each effect, by its name in the settings. Those under "" cannot be switched off."""


def _values(groups: Groups, effects: CameraEffects) -> dict[str, Any]:
    chosen = (group for effect, group in groups.items() if not effect or getattr(effects, effect))
    # Rounded before use, so that the stored values are the ones that were rendered.
    return {k: float(f"{v:.4g}") if isinstance(v, float) else v for group in chosen for k, v in group.items()}


def _camera(seed: int, *, steady: bool) -> Groups:
    rand = Sampler(seed, "camera")
    on_tripod = rand.chance(0.4) and steady
    dim = rand.chance(0.15)
    return {
        "": {
            "shutter_seconds": rand.log_uniform(1 / 60, 1 / 30) if dim else rand.log_uniform(1 / 500, 1 / 30),
            "readout_seconds": rand.uniform(0.008, 0.03),
            "crf": rand.integer(21, 27),
            "jpeg_quality": rand.integer(75, 96),
        },
        "pose": {
            "roll_degrees": rand.symmetric(30) if rand.chance(0.35) else rand.symmetric(8),
            "yaw_degrees": rand.symmetric(15),
            "pitch_degrees": rand.symmetric(15),
        },
        "distance": {
            "closeness": rand.uniform(0, 1) ** 1.5,
            "offset_x": rand.symmetric(0.15),
            "offset_y": rand.symmetric(0.08),
        },
        "shake": {
            "drift": rand.uniform(0.003, 0.02) * (not on_tripod),
            "tremor": rand.log_uniform(2e-4, 15e-4) * (not on_tripod),
        },
        "edges": {"edges": rand.integer(1, 2) * rand.chance(0.3), "screen_behind": rand.chance(0.15)},
        "uneven_light": {
            "side_light_ev": rand.sometimes(0.5, 0, 1.2),
            "side_light_warmth": rand.sometimes(0.35, -0.3, 0.3),
            "side_light_degrees": rand.symmetric(180),
            "vignette": rand.uniform(0, 0.35),
        },
        "backlight": {"backlight_ev": rand.sometimes(0.15, 0.7, 2.5)},
        "haze": {"haze": rand.sometimes(0.25, 0.01, 0.1), "bloom": rand.uniform(0, 0.06)},
        "mains": {"mains_hz": 100.0 if rand.chance(0.5) else 120.0, "mains_depth": rand.sometimes(0.12, 0.03, 0.15)},
        "exposure": {
            "exposure_ev": rand.uniform(-1.6, -0.4) if dim else rand.uniform(-0.3, 1.2),
            "exposure_start_ev": rand.symmetric(0.4),
            "adapt_seconds": rand.uniform(0.3, 1.5),
        },
        "colour": {
            "warmth": rand.symmetric(0.35) if rand.chance(0.25) else rand.symmetric(0.1),
            "tint": rand.symmetric(0.06),
            "saturation": rand.uniform(0.82, 1.12),
            "contrast": rand.uniform(0.88, 1.12),
        },
        "blur": {"blur_px": rand.log_uniform(0.3, 1.2)},
        "sharpening": {"sharpening": rand.uniform(0, 0.8)},
        "low_resolution": {"downscale": rand.sometimes(0.12, 1.5, 4, otherwise=1.0)},
        "noise": {"noise_levels": rand.log_uniform(1.5, 5) if dim else rand.log_uniform(0.3, 1.5)},
    }


def _screen(device: Device, seed: int, *, fills: bool) -> Groups:
    rand = Sampler(seed, "screen")
    flickers = rand.chance(device.flicker_share)
    return {
        "": {
            "form": device.form,
            "aspect": device.aspect,
            "bezel": rand.uniform(*device.bezel),
            "pillarbox": rand.chance(0.6) and device.aspect > 1 and not fills,
            "room_light": rand.log_uniform(0.03, 0.2) if rand.chance(0.15) else rand.log_uniform(0.5, 1.8),
        },
        "tone": {
            "gamma": rand.uniform(*device.gamma),
            "gamut": rand.uniform(*device.gamut),
            "white_kelvin": rand.uniform(*device.white_kelvin),
            "room_kelvin": rand.uniform(4800, 6300),
            "washout": rand.uniform(0.3, 1.1),
            "falloff": rand.uniform(0.1, 0.7),
        },
        "black_lift": {"black": rand.uniform(*device.black)},
        "ghosting": {"refresh_hz": device.refresh_hz, "response_seconds": rand.uniform(*device.response_ms) / 1000},
        "moire": {
            "pitch_px": rand.uniform(*device.pitch_px) * (CLOSE_UP if fills else 1),
            "lattice_strength": rand.uniform(0.5, 1.0),
            "lattice_ceiling": rand.uniform(0.12, 0.28),
        },
        "banding": {
            "flicker_hz": rand.log_uniform(*device.flicker_hz) * flickers,
            "flicker_depth": rand.uniform(0.15, 0.6) * flickers,
        },
        "reflection": {
            "reflection": rand.uniform(*device.reflection),
            "reflection_blur": rand.log_uniform(0.002, 0.012) if device.glossy else rand.log_uniform(0.015, 0.05),
        },
        "glass": {
            "sparkle": rand.uniform(0.015, 0.04) * (not device.glossy),
            "smudges": rand.uniform(0.2, 1) * device.glossy,
        },
        "interface": {"interface": rand.chance(0.4) and not fills},
    }


def _paper(seed: int) -> Groups:
    rand = Sampler(seed, "paper")
    photo = rand.chance(0.5)  # glossy photo paper, or else an office printer's
    return {
        "": {
            "aspect": math.sqrt(2) if rand.chance(0.2) else rand.uniform(0.67, 0.8),
            "margin": rand.sometimes(0.6, 0.03, 0.1),
            "room_light": rand.uniform(0.4, 1.1),
        },
        "tone": {
            "gamma": rand.uniform(1.9, 2.6),
            "gamut": rand.uniform(0.6, 1.0) if photo else rand.uniform(0.3, 0.7),
            "black": rand.uniform(0.008, 0.025) if photo else rand.uniform(0.03, 0.07),
            "ink_warmth": rand.symmetric(0.25),
            "ink_tint": rand.symmetric(0.12),
        },
        "halftone": {"pitch_px": rand.uniform(1.2, 4), "lattice_strength": rand.uniform(0.15, 0.5) * (not photo)},
        "texture": {
            "grain": rand.uniform(0.004, 0.012 if photo else 0.03),
            "streaks": rand.uniform(0, 0.02) * (not photo),
        },
        "gloss": {"gloss": rand.uniform(0.05, 0.3) if photo else rand.uniform(0.01, 0.06)},
        "bend": {"bend": rand.symmetric(0.6)},
    }


def _mask(seed: int, worn_share: float) -> Groups:
    paper = _paper(seed)
    return {
        "": {"worn": Sampler(seed, "worn").chance(worn_share)},
        "tone": paper["tone"],
        "texture": {"grain": paper["texture"]["grain"]},
    }
