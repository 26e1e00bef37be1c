"""Local binary patterns of one grey head crop: 59 bins."""

from padflow.models.families.texture_svm import TextureSvm
from padflow.models.serving.textures import lbp_histogram
from padflow.settings import Settings


def create(settings: Settings, option: str) -> TextureSvm:
    return TextureSvm(settings, lbp_histogram, top=False)
