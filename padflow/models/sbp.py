"""Statistical binary patterns of one grey head crop: 400 bins. Reconstructed from a short description."""

from padflow.models.families.texture_svm import TextureSvm
from padflow.models.serving.textures import sbp_histogram
from padflow.settings import Settings


def create(settings: Settings, option: str) -> TextureSvm:
    return TextureSvm(settings, sbp_histogram, top=False)
