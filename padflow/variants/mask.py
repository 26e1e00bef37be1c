"""A printed face that is cut out and worn or held up, and its sham: the same camera on the bare face."""

from padflow.settings import Settings
from padflow.variants import Variant
from padflow.variants.simulator.pairs import AttackShamPairs


def create(settings: Settings) -> Variant:
    return AttackShamPairs("mask", settings.variants.mask, settings, sham_tag="masksham")
