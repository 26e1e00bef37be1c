"""`padflow.Detector`: the verdict on a picture or a video in one call."""

import os
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import numpy as np
import PIL.Image

from padflow.core.errors import VideoError
from padflow.core.records import File, Image
from padflow.live.addresses import shown
from padflow.live.loading import open_model
from padflow.live.result import Scored
from padflow.live.verdict import judge
from padflow.media.faces import load_detector
from padflow.media.frames import Frame
from padflow.media.still_reader import file_of_picture
from padflow.models.serving.evidence import PRETRAINED

Media: TypeAlias = "str | PathLike[str] | bytes | bytearray | memoryview | PIL.Image.Image | Image"


class Detector:
    """Judges pictures and videos as `padflow score` does. Several threads may call one detector at once.

    `model` is "pretrained" or a bundle's folder. `detector` replaces its face detector.
    """

    def __init__(self, model: str | PathLike[str] = PRETRAINED, *, detector: str | None = None) -> None:
        self._scorer = open_model(model, detector=detector)
        load_detector(self._scorer.detector)  # fail now if the face detector is missing

    @property
    def threshold(self) -> float:
        return self._scorer.threshold

    def score(self, media: Media) -> Scored:
        """A file's path or bytes, a PIL image or a uint8 RGB array. Raises PadflowError if it cannot be read."""
        try:
            return judge(self._scorer, _as_file(media))
        except VideoError as error:
            name = shown(os.fspath(media)) if isinstance(media, str | PathLike) else "The input"
            raise VideoError(f"{name}: {error}") from None


def _as_file(media: Media) -> File:
    if isinstance(media, str | PathLike):
        return Path(media)
    if isinstance(media, bytes | bytearray | memoryview):
        return bytes(media)
    if isinstance(media, np.ndarray):
        return file_of_picture(PIL.Image.fromarray(Frame.from_rgb(media).rgb()))
    if isinstance(media, PIL.Image.Image):
        return file_of_picture(media)
    raise TypeError(f"give a path, bytes, a PIL image or a uint8 RGB array; got {type(media).__name__}")
