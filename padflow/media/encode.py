"""H.264 files that are the same bytes every time."""

from fractions import Fraction
from pathlib import Path
from typing import Self

import av

from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS

TIME_BASE = Fraction(1, 90_000)


def encoder_id() -> str:
    return f"{ALGORITHMS['encode']}/av-{av.__version__}/ffmpeg-{av.ffmpeg_version_info}"


class Encoder:
    def __init__(
        self, path: Path, *, width: int, height: int, fps: float, crf: float = 18, preset: str = "veryfast"
    ) -> None:
        self._container = av.open(f"file:{path.absolute()}", "w")
        self._stream = s = self._container.add_stream(
            "libx264", Fraction(fps).limit_denominator(1001), {"crf": str(crf), "preset": preset}
        )
        s.width, s.height, s.thread_count = width, height, 1
        s.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
        s.codec_context.time_base = TIME_BASE
        s.colorspace = s.color_range = 1

    def write(self, rgb: Image, time_seconds: float) -> None:
        frame = av.VideoFrame.from_ndarray(rgb).reformat(
            format=self._stream.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG", threads=1
        )
        frame.pts, frame.time_base = round(time_seconds / TIME_BASE), TIME_BASE
        self._container.mux(self._stream.encode(frame))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._container.mux(self._stream.encode(None))
        self._container.close()
