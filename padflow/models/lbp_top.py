"""Local binary patterns on the three orthogonal planes of 20 grey head crops: 177 values."""

from padflow.models.families.texture_svm import TextureSvm
from padflow.models.serving.textures import lbp_histogram
from padflow.settings import Settings


def create(settings: Settings, option: str) -> TextureSvm:
    return TextureSvm(settings, lbp_histogram, top=True)
