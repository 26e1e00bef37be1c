"""A video in one picture: its first frame fused with its mean frame. The options are the ablations."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2

from padflow.core.errors import PadflowError, suggest
from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS
from padflow.features import Clip, Emit
from padflow.features.fusion import fuse
from padflow.features.fusion.span import Span, span_from
from padflow.media.frames import Frame
from padflow.settings import Settings

SUMMARY_PX = 224
UNFUSED = ("first", "mean", "blend")
OPTIONS = ("fused", "log", "segments", *UNFUSED)


def create(settings: Settings, option: str) -> Summary:
    if option and option not in OPTIONS:
        raise PadflowError(f'summary has no option "{option}". {suggest(option, OPTIONS)}')
    if option in UNFUSED:
        return Summary(option)
    own = settings.features.summary
    return Summary(
        noise_sigma=own.noise_sigma,
        log_sigma=own.log_sigma if "log" in (option, own.laplacian) else 0.0,
        segment_seconds=own.segment_seconds if option == "segments" else None,
    )


@dataclass(frozen=True)
class Summary:
    method: str = "fused"
    noise_sigma: float = 0.0
    log_sigma: float = 0.0
    segment_seconds: float | None = None

    @property
    def columns(self) -> Mapping[str, str]:
        return {"segment": "int32", "first_frame": "int32", "frames": "int32", "pixels": "image"}

    def recipe(self, clip: Clip) -> Mapping[str, Any]:
        return {**vars(self), "seed": clip.seed if self.noise_sigma else None, "version": ALGORITHMS["summary"]}

    def start(self, clip: Clip, emit: Emit) -> _Extractor:
        return _Extractor(self, clip.seed, emit)

    def picture(self, span: Span, seed: int) -> Image:
        """The summary of the span, at the video's full size."""
        match self.method:
            case "first":
                return span.first.rgb()
            case "mean":
                return span.mean()
            case "blend":
                return cv2.addWeighted(span.first.rgb(), 0.5, span.mean(), 0.5, 0)
        mean = span.mean()  # overwritten, which saves 25 MB at 4K
        return fuse(span.first.rgb(), mean, noise_sigma=self.noise_sigma, seed=seed, log_sigma=self.log_sigma, out=mean)


class _Extractor:
    def __init__(self, summary: Summary, seed: int, emit: Emit) -> None:
        self._summary, self._seed, self._emit = summary, seed, emit
        self._seconds = summary.segment_seconds or math.inf
        self._span: Span | None = None
        self._segment = 0

    def add(self, frame: Frame) -> None:
        if self._span and self._slot(frame) > self._slot(self._span.first):
            self.finish()
        self._span = self._span or span_from(frame, self._seconds)
        self._span.add(frame)

    def finish(self) -> None:
        if span := self._span:
            picture = self._summary.picture(span, self._seed + self._segment)
            pixels = cv2.resize(picture, (SUMMARY_PX, SUMMARY_PX), interpolation=cv2.INTER_AREA)
            self._emit(
                {"segment": self._segment, "first_frame": span.first.index, "frames": span.frames, "pixels": pixels}
            )
            self._span = None
            self._segment += 1

    def _slot(self, frame: Frame) -> int:
        return int((frame.time_seconds + 1e-6) / self._seconds)  # a frame on a boundary begins the next segment
