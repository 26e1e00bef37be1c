"""One frame on simulated paper, filmed by a simulated camera, and its sham: the same camera on the moving person."""

from padflow.settings import Settings
from padflow.variants import Variant
from padflow.variants.simulator.pairs import AttackShamPairs


def create(settings: Settings) -> Variant:
    return AttackShamPairs("print", settings.variants.print, settings, sham_tag="printsham")
