"""Settings of simulated attacks and their shams."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import AfterValidator, Field, NonNegativeFloat, NonNegativeInt, field_validator, model_validator

from padflow.core.errors import suggest
from padflow.settings.section import Section


def _span(least: float, most: float) -> AfterValidator:
    def check(span: tuple[float, float]) -> tuple[float, float]:
        if not least <= span[0] <= span[1] <= most:
            raise ValueError(f"{list(span)} should be [low, high], both between {least:g} and {most:g}.")
        return span

    return AfterValidator(check)


Span = tuple[float, float]


class Device(Section):
    """A screen. Each [low, high] is a range that every clip draws from."""

    form: Literal["monitor", "television", "laptop", "tablet", "phone"] = "monitor"
    """monitors, televisions and laptops stand on a desk; tablets and phones are held"""
    aspect: float = Field(default=16 / 9, ge=0.25, le=4)
    """the screen's width over its height, as it is shown"""
    bezel: Annotated[Span, _span(0, 0.5)] = (0.02, 0.05)
    """as a share of the screen's shorter side"""
    pitch_px: Annotated[Span, _span(0.2, 20)] = (0.6, 3.0)
    """sensor pixels per screen pixel"""
    gamma: Annotated[Span, _span(1, 4)] = (2.0, 2.4)
    gamut: Annotated[Span, _span(0, 2)] = (0.6, 1.25)
    """area, where sRGB is 1"""
    white_kelvin: Annotated[Span, _span(3000, 12000)] = (6000, 8000)
    black: Annotated[Span, _span(0, 0.5)] = (0.002, 0.03)
    """panel leak and room light, as a share of white"""
    reflection: Annotated[Span, _span(0, 1)] = (0.005, 0.05)
    """a mirrored wall, as a share of white; lamps and windows are brighter"""
    glossy: bool = False
    """a glossy screen mirrors the room in outline, a matte one as a sheen"""
    refresh_hz: float = Field(default=60, ge=10, le=1000)
    response_ms: Annotated[Span, _span(0, 200)] = (4, 20)
    flicker_hz: Annotated[Span, _span(20, 50_000)] = (200, 2000)
    flicker_share: float = Field(default=0.5, ge=0, le=1)
    """of clips in which the backlight flickers"""


DEVICES = {
    "monitor-4k": Device(pitch_px=(1.2, 3.2), gamut=(0.95, 1.25), black=(0.004, 0.02)),
    "laptop-fhd": Device(
        form="laptop", bezel=(0.04, 0.1), pitch_px=(2.2, 4.5), gamut=(0.6, 0.95), white_kelvin=(6500, 8000),
        black=(0.008, 0.03), response_ms=(15, 35),
    ),
    "laptop-retina": Device(
        form="laptop", aspect=1.6, bezel=(0.04, 0.08), pitch_px=(1.6, 3.8), gamut=(1.0, 1.25), black=(0.002, 0.015),
        glossy=True, response_ms=(20, 45),
    ),
    "tablet": Device(
        form="tablet", aspect=0.75, bezel=(0.05, 0.11), pitch_px=(1.4, 3.6), gamut=(0.7, 1.2), glossy=True,
        response_ms=(10, 35),
    ),
    "phone": Device(
        form="phone", aspect=9 / 19, bezel=(0.025, 0.07), pitch_px=(0.6, 3.0), gamut=(1.0, 1.25),
        white_kelvin=(6500, 8000), black=(0.002, 0.015), glossy=True, refresh_hz=120, response_ms=(1, 12),
        flicker_hz=(200, 960),
    ),
    "television": Device(
        form="television", bezel=(0.01, 0.04), pitch_px=(0.8, 3.0), gamut=(0.9, 1.4), white_kelvin=(7500, 11000),
        black=(0.004, 0.03), flicker_hz=(100, 480),
    ),
}  # fmt: skip
DEVICES["phone-sideways"] = DEVICES["phone"].model_copy(update={"aspect": 19 / 9})


class Scenes(Section):
    """How often each scene is drawn, as weights."""

    fill: NonNegativeFloat = 1.0
    """the picture fills the view"""
    room: NonNegativeFloat = 2.0
    """its edges are in view, on a desk or in a hand, with a room around it"""

    @property
    def fill_share(self) -> float:
        return self.fill / (self.fill + self.room)

    @model_validator(mode="after")
    def _not_all_zero(self) -> Self:
        if not self.fill + self.room:
            raise ValueError("fill and room are both 0. Give at least one of them a weight.")
        return self


class CameraEffects(Section):
    """What happens to an attack and to its sham alike."""

    pose: bool = True
    """roll, yaw and pitch"""
    distance: bool = True
    """smaller and larger faces, off centre"""
    shake: bool = True
    edges: bool = True
    """door frames, shelves and screens behind the head"""
    uneven_light: bool = True
    """side light of another colour, and vignetting"""
    backlight: bool = True
    haze: bool = True
    mains: bool = True
    """bands from lamps that flicker with the mains"""
    exposure: bool = True
    """metering that errs and adapts, with clipping"""
    colour: bool = True
    """white balance, saturation and contrast"""
    blur: bool = True
    sharpening: bool = True
    low_resolution: bool = True
    noise: bool = True


class ReplayEffects(CameraEffects):
    tone: bool = True
    """the screen's gamma, gamut, white point and viewing angle"""
    black_lift: bool = True
    ghosting: bool = True
    moire: bool = True
    banding: bool = True
    reflection: bool = True
    glass: bool = True
    """the sparkle of a matte coating, or smudges and dust on a glossy one"""
    interface: bool = True
    """a player's controls, captions or a status bar"""


class PrintEffects(CameraEffects):
    tone: bool = True
    """the gamut and contrast of ink on paper"""
    halftone: bool = True
    texture: bool = True
    gloss: bool = True
    bend: bool = True


class MaskEffects(CameraEffects):
    tone: bool = True
    """the gamut and contrast of ink on paper"""
    texture: bool = True


class ReplaySettings(Section):
    per_video: NonNegativeInt = 2
    """simulated replays of each bona fide video, each with its sham; 0 switches it off"""
    own_devices: dict[str, Device] = Field(default={})
    """your own screens, by name; list them under devices to use them"""
    devices: tuple[str, ...] = Field(default=tuple(DEVICES), min_length=1)
    """the screens to draw from"""
    scenes: Scenes = Scenes()
    effects: ReplayEffects = ReplayEffects()

    @field_validator("own_devices")
    @classmethod
    def _new_names(cls, devices: dict[str, Device]) -> dict[str, Device]:
        for name in devices:
            if name.lower() in DEVICES:
                raise ValueError(f'"{name}" is a built-in device. Give yours another name.')
        return devices

    @model_validator(mode="after")
    def _known_devices(self) -> Self:
        known = DEVICES | self.own_devices
        for name in self.devices:
            if name not in known:
                raise ValueError(f'devices: "{name}" is neither built in nor under own_devices. {suggest(name, known)}')
        return self

    def device(self, name: str) -> Device:
        return (DEVICES | self.own_devices)[name]


class PrintSettings(Section):
    per_video: NonNegativeInt = 0
    """simulated prints of each bona fide video, each with its sham"""
    scenes: Scenes = Scenes()
    effects: PrintEffects = PrintEffects()


class MaskSettings(Section):
    per_video: NonNegativeInt = 0
    """simulated paper masks of each bona fide video, each with its sham"""
    worn_share: float = Field(default=0.55, ge=0, le=1)
    """of masks that are worn; the others are cut-outs that are held up"""
    effects: MaskEffects = MaskEffects()


AttackSettings: TypeAlias = ReplaySettings | PrintSettings | MaskSettings
