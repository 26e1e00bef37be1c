"""Settings of the bitrate ladder."""

from typing import Annotated, Literal

from pydantic import Field, field_validator

from padflow.settings.section import Section

Preset = Literal["ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow"]


class FfmpegSettings(Section):
    binary: str = "ffmpeg"
    """a name on PATH, or an absolute path"""
    codec: str = "libx264"
    """as `ffmpeg -encoders` lists it"""
    options: dict[str, str | int | float] = Field(default_factory=dict)
    """output options without the dash, such as {"profile:v": baseline}"""
    passes: Literal[1, 2] = 2
    """1 for hardware encoders"""
    suffix: Literal[".mp4", ".mkv", ".webm", ".mov", ".avi"] = ".mp4"
    """the container"""


class BitrateSettings(Section):
    kbps: tuple[Annotated[int, Field(gt=0, le=1_000_000)], ...] = (300, 600, 900, 1200, 1500)
    """[] switches it off"""
    splits: tuple[Literal["train", "dev", "test"], ...] = ("test",)
    """test in any fold counts"""
    videos: Literal["needed", "all"] = "needed"
    """needed copies no raw video whose simulated clips are tested in its place"""
    preset: Preset = "veryfast"
    """x264's trade of speed for quality"""
    encoder: Literal["builtin", "ffmpeg"] = "builtin"
    """builtin is x264; ffmpeg is your own, as set below"""
    ffmpeg: FfmpegSettings = Field(default_factory=FfmpegSettings)

    @field_validator("kbps")
    @classmethod
    def _each_once(cls, kbps: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(dict.fromkeys(kbps))
