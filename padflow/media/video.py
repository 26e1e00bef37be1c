"""Decodes a video's packets into progressive frames of one size, each with its time and display layout."""

import math
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from itertools import chain, groupby
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from padflow.core.errors import VideoError
from padflow.core.records import Source
from padflow.media import limits
from padflow.media.bit_depth import BitDepth
from padflow.media.colour import Colour
from padflow.media.container import Packet, VideoInput
from padflow.media.frames import Frame, FrameLayout
from padflow.media.geometry import Orientation, bars, fitted, resized
from padflow.media.timeline import Clock, stamp_of, time_limit

_PLANAR_YUV = re.compile(r"yuv[aj]?(4\d\d)p(?:(\d+)le)?")
_CHROMA_CELLS = {"444": (1, 1), "440": (1, 2), "422": (2, 1), "420": (2, 2), "411": (4, 1), "410": (4, 4)}
_CAREFUL = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT | Interpolation.BITEXACT

Timed = tuple[av.VideoFrame, float]


class VideoDecoder:
    """The first frame sets the orientation of all frames, and their size unless the source gives one."""

    def __init__(self, file: VideoInput, source: Source) -> None:
        self.first_stamp: int | None = None
        self.interlaced = False
        """whether the first frame is interlaced"""
        self.is_tagged = False
        """whether the first frame says how to turn it"""
        self._corrupt = 0
        self._reached_limit = False
        self._file = file
        self._source = source
        self._count = 0
        self._displayed = (0, 0)
        self._own_sizes: dict[tuple[int, int], tuple[int, int]] = {}
        self._orientation = Orientation()
        self._depth = BitDepth()
        self._reformatter = VideoReformatter()

    @property
    def damage(self) -> str:
        """Why frames within `max_seconds` are missing or corrupt. Empty if none is."""
        if self._file.damage and not self._reached_limit:
            return self._file.damage
        return f"{self._corrupt} of its frames failed to decode cleanly" if self._corrupt else ""

    def frames(self, packets: Iterable[Packet]) -> Iterator[Frame]:
        try:
            for (interlaced, *_), run in groupby(self._timed(self._decoded(packets)), key=_kind):
                for raw, seconds in _deinterlaced(run) if interlaced else run:
                    self._count += 1
                    yield Frame(*self._planes(raw), self._count - 1, seconds)
        except av.FFmpegError as error:
            raise VideoError(f"its frames cannot be converted: {error.strerror}") from error

    def _decoded(self, packets: Iterable[Packet]) -> Iterator[av.VideoFrame]:
        codec, started = self._file.stream.codec_context, False
        for packet in chain(packets, [None]):
            # A recording that starts between keyframes is not damaged.
            started = started or (packet is not None and packet.is_keyframe)
            try:
                decoded = codec.decode(packet)
            except av.error.MemoryError:
                raise MemoryError from None  # the machine's fault, so not to be recorded as the file's
            except av.FFmpegError:
                self._corrupt += started
                continue
            yield from decoded
        if codec.is_open:
            codec.flush_buffers()

    def _timed(self, decoded: Iterable[av.VideoFrame]) -> Iterator[Timed]:
        clock = Clock(self._file)
        for raw in decoded:
            seconds = clock.advance(stamp_of(self._file, raw))
            if seconds >= time_limit(self._source.max_seconds):
                self._reached_limit = True
                return
            self._corrupt += raw.is_corrupt
            limits.check_size(raw.width, raw.height)
            limits.check_length(self._count, seconds)
            if self._displayed == (0, 0):
                self._begin(raw)
            yield raw, seconds

    def _begin(self, raw: av.VideoFrame) -> None:
        self.first_stamp, self.interlaced = stamp_of(self._file, raw), raw.interlaced_frame
        if (matrix := raw.side_data.get("DISPLAYMATRIX")) is not None:
            self._orientation = Orientation.from_display_matrix(np.frombuffer(bytes(matrix), np.int32))
        self.is_tagged = self._orientation != Orientation()
        if self._source.rotation is not None:
            self._orientation = Orientation.clockwise(self._source.rotation)
        self._displayed = self._source.size or self._own_size(raw)

    def _own_size(self, raw: av.VideoFrame) -> tuple[int, int]:
        """As displayed. The container's pixel shape overrides the codec's, but only for the size in its header."""
        if (stored := (raw.width, raw.height)) not in self._own_sizes:
            shapes = [self._file.stream.sample_aspect_ratio, self._file.stream.codec_context.sample_aspect_ratio]
            shape = next(filter(None, shapes if stored == self._file.header_size else reversed(shapes)), 1)
            self._own_sizes[stored] = self._orientation.size(max(1, round(raw.width * shape)), raw.height)
            limits.check_size(*self._own_sizes[stored])
        return self._own_sizes[stored]

    def _planes(self, raw: av.VideoFrame) -> tuple[list[NDArray[Any]], FrameLayout]:
        name, size = raw.format.name, self._own_size(raw)
        layout = _layout(size, self._orientation, name, raw.colorspace, raw.color_trc, raw.color_range)
        if layout.colour:
            planes = [plane_array(plane, layout.colour.bits) for plane in raw.planes[:3]]
        elif name.startswith("gray16"):
            planes = [self._depth.to_rgb(raw.to_ndarray())]
        else:
            planes = [self._reformatter.reformat(raw, format="rgb24", interpolation=_CAREFUL, threads=1).to_ndarray()]
        if size == self._displayed:
            return planes, layout
        if layout.colour and not any(bars(size, self._displayed)):  # scaling the planes saves a conversion to RGB
            layout = replace(layout, width=self._displayed[0], height=self._displayed[1])
            (width, height), (across, down) = self._orientation.size(*self._displayed), layout.chroma_cell
            chroma_size = math.ceil(width / across), math.ceil(height / down)
            return [resized(planes[0], (width, height)), *(resized(plane, chroma_size) for plane in planes[1:])], layout
        return [fitted(layout.display(planes), self._displayed)], FrameLayout(*self._displayed)


@lru_cache(16)
def _layout(
    size: tuple[int, int], orientation: Orientation, pixel_format: str, matrix: int, transfer: int, range_tag: int
) -> FrameLayout:
    """Planar Y'CbCr stays as it is. Any other format is to be converted to RGB."""
    planar = _PLANAR_YUV.fullmatch(pixel_format)
    if not planar:
        return FrameLayout(*size, orientation)
    full_range = range_tag == ColorRange.JPEG or pixel_format.startswith("yuvj")
    colour = Colour.from_tags(matrix=matrix, transfer=transfer, full_range=full_range, bits=int(planar[2] or 8))
    return FrameLayout(*size, orientation, colour, _CHROMA_CELLS[planar[1]])


def plane_array(plane: av.video.plane.VideoPlane, bits: int = 8) -> NDArray[Any]:
    """A NumPy view of the plane. While it exists, the decoder cannot reuse the frame's buffer."""
    samples = np.frombuffer(memoryview(plane), np.uint8 if bits == 8 else "<u2")
    return samples.reshape(plane.height, -1)[:, : plane.width]


def _kind(timed: Timed) -> tuple[bool, int, int, str]:
    raw = timed[0]
    return raw.interlaced_frame and min(raw.width, raw.height) >= 8, raw.width, raw.height, raw.format.name


def _deinterlaced(run: Iterator[Timed]) -> Iterator[Timed]:
    """Deinterlace to one frame per frame, not per field, so that frame counts and box files still match."""
    first = next(run)
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=first[0].width, height=first[0].height, format=first[0].format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
    waiting: deque[float] = deque()
    for raw, seconds in chain([first], run, [(None, 0.0)]):
        waiting.append(seconds)
        graph.vpush(raw)
        while True:
            try:
                progressive = graph.vpull()
            except (BlockingIOError, EOFError):
                break
            yield progressive, waiting.popleft()
