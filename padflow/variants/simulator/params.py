"""The parameters of one simulated clip. A field's default is its value when its effect is off."""

from dataclasses import asdict, dataclass
from typing import Any

FILL, DESK, HAND = "fill", "desk", "hand"


@dataclass(frozen=True, kw_only=True)
class Camera:
    """What an attack and its sham share. `draws.py` has each field's range. A name that ends in `_ev` is in stops."""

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
    """these two move the face off centre, as shares of the view"""
    drift: float = 0.0
    tremor: float = 0.0
    """slow and fast shake, as shares of the view's shorter side; both are 0 on a tripod"""
    edges: int = 0
    """how many door frames or shelves lie behind the head"""
    screen_behind: bool = False
    side_light_ev: float = 0.0
    side_light_warmth: float = 0.0
    side_light_degrees: float = 0.0
    vignette: float = 0.0
    backlight_ev: float = 0.0
    haze: float = 0.0
    bloom: float = 0.0
    mains_hz: float = 100.0
    mains_depth: float = 0.0
    """the share of the light that flickers with the mains"""
    exposure_ev: float = 0.0
    exposure_start_ev: float = 0.0
    adapt_seconds: float | None = None
    """None locks the exposure"""
    warmth: float = 0.0
    """ln of red over blue"""
    tint: float = 0.0
    saturation: float = 1.0
    contrast: float = 1.0
    blur_px: float = 0.0
    sharpening: float = 0.0
    downscale: float = 1.0
    noise_levels: float = 0.0
    """the deviation of the noise at mid grey, in levels of 255"""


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
    """how far the upper tones are flattened"""
    falloff: float = 0.0
    """how fast the panel dims off its axis"""
    black: float = 0.0
    refresh_hz: float = 60.0
    response_seconds: float | None = None
    """None for no ghosting"""
    pitch_px: float = 2.0
    """sensor pixels per screen pixel"""
    lattice_strength: float = 0.0
    lattice_ceiling: float = 0.2
    """the largest ripple that the camera's suppression of moiré lets through"""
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
class Mask:
    worn: bool = True
    """or else it is a cut-out that is held before the face"""
    gamma: float = 2.2
    gamut: float = 1.0
    black: float = 0.0
    ink_warmth: float = 0.0
    ink_tint: float = 0.0
    grain: float = 0.0


@dataclass(frozen=True, kw_only=True)
class SimulationParams:
    seed: int
    """also seeds the details that are not listed here: the room, the hands, the shake and the noise"""
    camera: Camera
    medium: Screen | Paper | Mask | None = None
    """None for a sham"""
    device: str = ""
    scene: str = FILL
    """a sham has the device and the scene of its attack, which it does not show"""

    def drawn(self) -> dict[str, Any]:
        medium = asdict(self.medium) if self.medium else {}
        return {"seed": self.seed, "device": self.device, "scene": self.scene, **asdict(self.camera), **medium}
