"""From a seed to every value of one clip.

Each effect draws from a stream of its own, so switching one off changes no other. A field's default is its value when
its effect is off.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from padflow.core.keys import seed_of
from padflow.settings.simulator import CameraEffects, Device, PrintSettings, ReplaySettings

FILL, DESK, HAND = "fill", "desk", "hand"


CLOSE_UP = 1.3
"""how much nearer the camera is, and so how much larger a screen's pixels are, when the screen fills the view"""


class Dice:
    """The random stream that a seed gives to one purpose."""

    def __init__(self, seed: int, purpose: str) -> None:
        self.rng = np.random.default_rng(seed_of(seed, purpose))

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def around(self, reach: float) -> float:
        return self.between(-reach, reach)

    def ratio(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return low * (high / low) ** self.rng.random()

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def sometimes(self, share: float, low: float, high: float, otherwise: float = 0.0) -> float:
        value = self.between(low, high)
        return value if self.chance(share) else otherwise

    def count(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))


@dataclass(frozen=True, kw_only=True)
class Camera:
    """What an attack and its sham share. docs/simulator.md gives each field's meaning and range."""

    shutter_seconds: float = 1 / 60
    readout_seconds: float = 0.02
    crf: int = 18
    jpeg_quality: int = 95
    roll_degrees: float = 0.0
    yaw_degrees: float = 0.0
    pitch_degrees: float = 0.0
    closeness: float | None = None
    """from 0, the smallest face that the source allows, to 1, the largest; None keeps the source's"""
    offset_x: float = 0.0
    offset_y: float = 0.0
    drift: float = 0.0
    tremor: float = 0.0
    edges: int = 0
    side_light_ev: float = 0.0
    side_light_warmth: float = 0.0
    side_light_degrees: float = 0.0
    vignette: float = 0.0
    backlight_ev: float = 0.0
    haze: float = 0.0
    bloom: float = 0.0
    mains_hz: float = 100.0
    mains_depth: float = 0.0
    exposure_ev: float = 0.0
    exposure_start_ev: float = 0.0
    adapt_seconds: float | None = None
    """None locks the exposure"""
    warmth: float = 0.0
    tint: float = 0.0
    saturation: float = 1.0
    contrast: float = 1.0
    blur_px: float = 0.0
    sharpening: float = 0.0
    downscale: float = 1.0
    noise_levels: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Screen:
    form: str = "monitor"
    aspect: float = 16 / 9
    bezel: float = 0.03
    pillarbox: bool = False
    room_light: float = 0.3
    gamma: float = 2.2
    gamut: float = 1.0
    white_kelvin: float = 6500.0
    room_kelvin: float = 6500.0
    washout: float = 0.0
    falloff: float = 0.0
    black: float = 0.0
    refresh_hz: float = 60.0
    response_seconds: float | None = None
    """None for no ghosting"""
    pitch_px: float = 2.0
    lattice_strength: float = 0.0
    lattice_ceiling: float = 0.2
    flicker_hz: float = 0.0
    flicker_depth: float = 0.0
    reflection: float = 0.0
    reflection_blur: float = 0.01
    sparkle: float = 0.0
    smudges: float = 0.0
    interface: bool = False


@dataclass(frozen=True, kw_only=True)
class Paper:
    aspect: float = 0.75
    margin: float = 0.0
    room_light: float = 0.6
    gamma: float = 2.2
    gamut: float = 1.0
    black: float = 0.0
    ink_warmth: float = 0.0
    ink_tint: float = 0.0
    pitch_px: float = 2.0
    lattice_strength: float = 0.0
    lattice_ceiling: float = 0.2
    grain: float = 0.0
    streaks: float = 0.0
    gloss: float = 0.0
    bend: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Take:
    seed: int
    """also lays out what is too long to list: the room, the hands, the path of the shake, the noise"""
    camera: Camera
    medium: Screen | Paper | None = None
    """None for a sham"""
    device: str = ""
    scene: str = FILL
    """a sham has the device and the scene of its attack, which it does not show"""

    def drawn(self) -> dict[str, Any]:
        medium = asdict(self.medium) if self.medium else {}
        return {"seed": self.seed, "device": self.device, "scene": self.scene, **asdict(self.camera), **medium}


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
