"""The packets of a video file: opening it safely, its frame rate, and whether it breaks off."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from io import BytesIO
from itertools import islice
from typing import Any, Self, TypeAlias

import av

from padflow.core import watchdog
from padflow.core.errors import VideoError
from padflow.core.records import File
from padflow.media import limits
from padflow.media.opening import require_content
from padflow.media.truncation import is_cut_short

Packet: TypeAlias = "av.Packet[Any]"

# FFmpeg picks a demuxer by content, whatever the name. These hold their own pictures; playlists (hls, concat, dash,
# sdp, ...), which name other files and addresses, are left out.
_DEMUXERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,gif,yuv4mpegpipe,h264,hevc,m4v,ivf,nut,mjpeg,jpeg_pipe"
)
# Decoders compare this with a frame's padded size, before they allocate it.
DECODER_OPTIONS = {"max_pixels": str(limits.MAX_PIXELS + 128 * limits.MAX_SIDE)}
# PyAV 18 refuses tags that are not UTF-8 unless it is told otherwise. PyAV 19 accepts them, and has no such argument.
ANY_METADATA: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_COVERS = av.stream.Disposition.attached_pic | av.stream.Disposition.timed_thumbnails
_SMALL_RENDITION = 0.4  # of the largest stream's pixels
_RATE_PACKETS = 32
DEFAULT_FPS = 25.0
_CUT_SHORT = "the file breaks off before its end"


class VideoInput:
    """The main video stream of an open container, which it closes: what the decoder needs of a file or a camera."""

    fps: float

    def __init__(self, container: av.container.InputContainer) -> None:
        self.container = container
        self.damage = ""
        """what was wrong with the packets read so far"""
        try:
            self.stream = _main_video_stream(container)
        except VideoError:
            container.close()
            raise
        self.stream.codec_context.options = dict(DECODER_OPTIONS)
        self.header_size = self.stream.codec_context.width, self.stream.codec_context.height
        self.tick_seconds = float(self.stream.time_base or 1)
        self.stamps_in_decoding_order = container.format.name == "avi"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.container.close()


class VideoFile(VideoInput):
    def __init__(self, file: File) -> None:
        super().__init__(_open(file))
        self.stream.codec_context.thread_count = 1
        self.codec = self.stream.codec_context.codec.canonical_name
        self._file = file
        self._read_error = ""
        self._unread = self._demux()
        self._ahead = deque(islice(self._unread, _RATE_PACKETS))
        self.fps = self._frame_rate()

    def __exit__(self, *error: object) -> None:
        self._unread.close()  # it refers back to this file, which would keep the decoder's frames in memory
        super().__exit__(*error)

    def packets(self) -> Iterator[Packet]:
        """Yield the remaining packets, in decoding order."""
        while (packet := self._ahead.popleft() if self._ahead else next(self._unread, None)) is not None:
            # MPEG-TS also marks the joins of a recording that was saved in parts; its decoder notices real losses.
            if packet.is_corrupt and self.container.format.name != "mpegts":
                self.damage = "some of its data is missing"
            watchdog.kick()
            yield packet
        if self._read_error:
            self.damage = f"{_CUT_SHORT}: {self._read_error}"
        elif is_cut_short(self._file, self.container.format.name):
            self.damage = _CUT_SHORT

    def opening(self, packets: Iterable[Packet]) -> Iterable[Packet]:
        """Limit `packets` to the first one if that gives the first frame. Given more, a decoder would work ahead."""
        stamps = [packet.pts for packet in self._ahead if packet.pts is not None and not packet.is_discard]
        alone = (
            self.container.format.name.startswith(("mov", "matroska"))
            and 0 < len(stamps) == len(self._ahead)
            and self._ahead[0].is_keyframe
            and stamps[0] == min(stamps)
        )
        return islice(packets, 1) if alone else packets

    def _demux(self) -> Generator[Packet]:
        try:
            yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except av.FFmpegError as error:
            self._read_error = str(error.strerror)

    def _frame_rate(self) -> float:
        """The header's rate if the first packets confirm it, else their measured rate. Some headers claim 1000 fps."""
        declared = [float(rate) for rate in (self.stream.guessed_rate, self.stream.average_rate) if rate]
        stamps = sorted({packet.pts for packet in self._ahead if packet.pts is not None})
        if len(self._ahead) == _RATE_PACKETS:
            stamps = stamps[: _RATE_PACKETS * 3 // 4]  # B-frames still to come leave gaps among the last
        if len(stamps) < 2:
            return declared[-1] if declared else DEFAULT_FPS
        measured = (len(stamps) - 1) / ((stamps[-1] - stamps[0]) * self.tick_seconds)
        nearest = min(declared, key=lambda rate: abs(rate - measured), default=measured)
        return nearest if 2 / 3 < nearest / measured < 3 / 2 else measured


def _open(file: File) -> av.container.InputContainer:
    """FFmpeg decodes a frame or more as it opens a file. So look without a decoder first, and check the size."""
    with ExitStack() as stack:
        container = stack.enter_context(_open_with(file, codec_whitelist="none"))
        codec = _main_video_stream(container).codec_context.name
        if container.format.name.startswith("mov") and codec in ("h264", "hevc"):  # their header has all that is needed
            stack.pop_all()
            return container
    return _open_with(file)


def _main_video_stream(container: av.container.InputContainer) -> av.VideoStream:
    """The one that a player would show: no cover or small rendition, and of the others the first marked as default."""
    streams = [stream for stream in container.streams.video if not stream.disposition & _COVERS]
    if not streams:
        raise VideoError("has no video stream" + (": it is audio only" if container.streams.audio else ""))
    if not (streams := [stream for stream in streams if stream.codec_context is not None]):
        raise VideoError("its video codec is not one that padflow can decode. Convert it to H.264.")
    for stream in streams:
        limits.check_size(stream.codec_context.width, stream.codec_context.height)
    streams = [stream for stream in streams if not _is_one_picture(stream)] or streams
    largest = max(map(_pixels, streams))
    streams = [stream for stream in streams if _pixels(stream) >= _SMALL_RENDITION * largest]
    return max(streams, key=lambda stream: bool(stream.disposition & av.stream.Disposition.default))


def _pixels(stream: av.VideoStream) -> int:
    return stream.codec_context.width * stream.codec_context.height


def _is_one_picture(stream: av.VideoStream) -> bool:
    """Matroska counts no frames, and an unmarked cover there shows only by its codec."""
    return stream.frames == 1 or (not stream.frames and stream.codec_context.name in ("mjpeg", "png"))


def _open_with(file: File, **more: str) -> av.container.InputContainer:
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file", **DECODER_OPTIONS, **more}
    try:
        require_content(file)
        # The prefix keeps a colon in the name from being read as a protocol.
        address = BytesIO(file) if isinstance(file, bytes) else f"file:{file.absolute()}"
        return av.open(address, "r", options=options, **ANY_METADATA)
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise VideoError(f"cannot be read: {error.strerror}") from error
    except av.error.ArgumentError as error:
        raise VideoError("is not a video: it is a playlist, or of a format that padflow does not open") from error
    except (av.FFmpegError, OSError) as error:
        raise VideoError("is not a video, or is corrupt: its header is damaged or missing") from error
