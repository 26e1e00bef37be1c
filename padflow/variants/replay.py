"""A video shown on a simulated screen and filmed by a simulated camera, and its sham: the same camera, no screen."""

from padflow.settings import Settings
from padflow.variants import Variant
from padflow.variants.simulator.pairs import AttackShamPairs


def create(settings: Settings) -> Variant:
    return AttackShamPairs("replay", settings.variants.replay, settings, sham_tag="sham")
