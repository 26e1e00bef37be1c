"""Settings of the bitrate ladder."""

from typing import Literal

from pydantic import PositiveInt

from padflow.settings.section import Section


class BitrateSettings(Section):
    kbps: tuple[PositiveInt, ...] = (300, 600, 900, 1200, 1500)
    """[] switches it off"""
    splits: tuple[Literal["train", "dev", "test"], ...] = ("test",)
    """test in any fold counts"""
