"""Settings of a detector that was trained elsewhere."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from padflow.settings.section import Section


class ExternalSettings(Section):
    onnx: str | None = None
    """its ONNX file, relative to the project or absolute"""
    scores: str | None = None
    """or a table with the columns path (or video_id) and score, where higher means bona fide"""
    threshold: float | None = None
    """without one, dev sets it"""
    context: float = Field(1.0, ge=0.1, le=20)
    """the crop is the face's box times this"""
    crop: Literal["inside", "padded"] = "inside"
    """inside shrinks and moves it into the frame; padded is a square that is black outside the frame"""
    channels: Literal["rgb", "bgr"] = "rgb"
    mean: float | tuple[float, float, float] = 0
    std: PositiveFloat | tuple[PositiveFloat, PositiveFloat, PositiveFloat] = 1
    """the input is (pixel from 0 to 255 - mean) / std, in the order of channels"""
    size: tuple[PositiveInt, PositiveInt] | None = None
    """width and height, for a file that does not fix them"""
    bona_fide_output: NonNegativeInt = 1
    """which of its outputs means bona fide, from 0"""
    activation: Literal["softmax", "sigmoid", "none"] = "softmax"
    """none is for outputs that are probabilities already"""

    @property
    def file(self) -> str:
        return self.onnx or self.scores or ""

    @model_validator(mode="after")
    def _one_file(self) -> Self:
        if bool(self.onnx) == bool(self.scores):
            raise ValueError("give either onnx, the path of a network, or scores, the path of a table.")
        return self
