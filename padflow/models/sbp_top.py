"""Statistical binary patterns on three orthogonal planes: 1200 values. Reconstructed from a short description."""

from padflow.models.families.texture_svm import TextureSvm
from padflow.models.serving.textures import sbp_histogram
from padflow.settings import Settings


def create(settings: Settings, option: str) -> TextureSvm:
    return TextureSvm(settings, sbp_histogram, top=True)
