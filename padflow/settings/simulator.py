"""Settings of simulated attacks and their shams."""

from pydantic import NonNegativeInt

from padflow.settings.section import Section


class ReplaySettings(Section):
    per_video: NonNegativeInt = 2
    """simulated replays of each bona fide video, each with its sham; 0 switches it off"""


class PrintSettings(Section):
    per_video: NonNegativeInt = 0
    """simulated prints of each bona fide video, each with its sham"""
