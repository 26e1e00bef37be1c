"""Colour-tagged H.264 files that are the same bytes every time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
from av.video.reformatter import ColorRange

from padflow.core.errors import PadflowError, VideoError
from padflow.core.records import Image
from padflow.core.versions import ALGORITHMS
from padflow.media.colour import BT709, Colour
from padflow.media.frames import Planes
from padflow.media.video import plane_array
from padflow.media.yuv import YuvFormat

TICKS_PER_SECOND = 360_000  # a whole number to a frame at 24, 25, 30 and 60 fps, and at their NTSC rates
MUXERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".avi": "avi", ".ts": "mpegts"}


def encoder_id() -> str:
    """The encoder's identity for cache keys. PyAV's version determines the build of x264."""
    return f"{ALGORITHMS['encode']}/av-{av.__version__}/ffmpeg-{av.ffmpeg_version_info}"


def av_frame(planes: Planes, form: YuvFormat) -> av.VideoFrame:
    frame = av.VideoFrame(form.width, form.height, form.name)
    for target, plane in zip(frame.planes, planes, strict=True):
        plane_array(target)[...] = plane
    frame.colorspace, frame.color_range = form.colour.matrix, _range_tag(form.colour)
    return frame


def _range_tag(colour: Colour) -> ColorRange:
    return ColorRange.JPEG if colour.full_range else ColorRange.MPEG


class Writer:
    """Writes one video stream into an open container, and closes the container at the end."""

    def __init__(
        self,
        container: av.container.OutputContainer,
        form: YuvFormat,
        fps: float,
        codec: str,
        options: Mapping[str, str],
    ) -> None:
        rate = Fraction(fps).limit_denominator(1001) or Fraction(1, 1001)
        self.form = form
        self._container = container
        # AVI stores an entry for every tick.
        self._tick = 1 / rate if container.format.name == "avi" else Fraction(1, TICKS_PER_SECOND)
        self._frame_ticks = max(1, round(1 / rate / self._tick))
        self._last_pts = -1
        stream = container.add_stream(codec, rate, dict(options), time_base=self._tick)
        assert isinstance(stream, av.VideoStream)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = form.width, form.height, form.name
        encoder.thread_count = 1  # x264's bytes depend on it
        encoder.colorspace, encoder.color_range = form.colour.matrix, _range_tag(form.colour)
        encoder.color_primaries = encoder.color_trc = BT709
        self._stream = stream
        try:
            with _writing():
                container.start_encoding()
        except BaseException:
            container.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        try:
            if error_type is None:
                self._encode(None)
                with _writing():
                    self._container.close()
        finally:
            with suppress(av.FFmpegError):  # it must not hide the first error
                self._container.close()
            del self._stream, self._container  # frees the encoder, which only then finishes its file of statistics

    def write_frame(self, frame: av.VideoFrame, time_seconds: float) -> None:
        """`frame` comes from `av_frame`, and several writers may share it."""
        self._last_pts = max(self._last_pts + 1, round(time_seconds / self._tick))
        frame.pts, frame.time_base = self._last_pts, self._tick
        self._encode(frame)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        with _writing():
            for packet in self._stream.encode(frame):
                packet.duration = self._frame_ticks  # or MP4's edit list would end before the last frame
                self._container.mux(packet)


@contextmanager
def _writing() -> Iterator[None]:
    """Keep a full disk as an OSError, which stops the run. Turn an encoder error into this video's VideoError."""
    try:
        yield
    except av.FFmpegError as error:
        if isinstance(error, MemoryError):
            raise MemoryError from None
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror) from error
        raise VideoError(f"cannot be encoded: {error.strerror}") from error


def open_output(path: Path | None, comment: str = "") -> av.container.OutputContainer:
    """Open the container format that the suffix names. With None, the output is discarded."""
    if path is None:
        return av.open("-", "w", format="null")
    if path.suffix.lower() not in MUXERS:
        raise PadflowError(f'{path.name}: cannot write H.264 as "{path.suffix}". Use one of {", ".join(MUXERS)}.')
    muxer = MUXERS[path.suffix.lower()]
    container = av.open(f"file:{path.absolute()}", "w", format=muxer, container_options={"fflags": "+bitexact"})
    if comment:
        container.metadata["service_provider" if muxer == "mpegts" else "comment"] = comment
    return container


def x264_options(preset: str, *parameters: str) -> dict[str, str]:
    return {"preset": preset, "x264-params": ":".join(["cpu-independent=1", *parameters])}


class Encoder(Writer):
    """Writes RGB pictures at a constant quality, as BT.709. Use it in a `with` block."""

    def __init__(
        self,
        path: Path,
        *,
        width: int,
        height: int,
        fps: float,
        crf: float = 18,
        preset: str = "veryfast",
        comment: str = "",
    ) -> None:
        options = {"crf": str(crf), **x264_options(preset)}
        super().__init__(open_output(path, comment), YuvFormat(width, height, Colour()), fps, "libx264", options)

    def write(self, rgb: Image, time_seconds: float) -> None:
        self.write_frame(av_frame(self.form.from_rgb(rgb), self.form), time_seconds)
