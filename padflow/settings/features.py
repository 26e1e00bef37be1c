"""Settings of the features stage."""

from pydantic import NonNegativeFloat

from padflow.settings.section import Section


class SummarySettings(Section):
    noise_sigma: NonNegativeFloat = 0.005
    """of the noise added before the Wiener filter"""


class FeatureSettings(Section):
    detector: str = "auto"
    """YuNet from: yuface, hub, the path of an ONNX file, or auto (yuface where installed, else hub)"""
    summary: SummarySettings = SummarySettings()
    extra: tuple[str, ...] = ()
    """features to cache besides summary, crops and those that the models need"""
