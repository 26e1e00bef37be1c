"""Settings of the features stage."""

from typing import Literal

from pydantic import Field

from padflow.settings.section import Section


class SummarySettings(Section):
    noise_sigma: float = Field(default=0.005, ge=0, le=1)
    """of the noise added before the Wiener filter, where white is 1"""
    laplacian: Literal["plain", "log"] = "plain"
    """plain (3x3, as the authors' code) or log (Laplacian of Gaussian, as their paper)"""
    log_sigma: float = Field(default=1.0, gt=0, le=10)
    """of that Gaussian, in pixels; summary@log uses it too"""
    segment_seconds: float = Field(default=2.0, ge=0.1)
    """of video in each row of summary@segments"""


class FacesSettings(Section):
    size: int = Field(default=224, ge=32, le=1024)
    """of the square, in pixels"""
    margin: float = Field(default=0.15, ge=0, le=2)
    """added on each side of ArcFace's tight crop, as a share of that crop's side"""
    every: int = Field(default=15, ge=1)
    """one face is kept from this many frames"""


class FeatureSettings(Section):
    detector: str = Field(default="auto", min_length=1)
    """YuNet from: yuface, hub, the path of an ONNX file, or auto (yuface where installed, else hub)"""
    summary: SummarySettings = SummarySettings()
    faces: FacesSettings = FacesSettings()
    """the aligned crops that finetune learns from"""
    extra: tuple[str, ...] = ()
    """features to cache besides summary, crops and those that the models need"""
