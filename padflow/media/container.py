"""The packets of a video file: opening it safely, its frame rate, and whether it breaks off."""

import stat
from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeAlias

import av

from padflow.core.errors import VideoError
from padflow.media import limits
from padflow.media.truncation import is_cut_short

Packet: TypeAlias = "av.Packet[Any]"

# FFmpeg picks a demuxer by content, whatever the name. These hold their own pictures; playlists (hls, concat, dash,
# sdp, ...), which name other files and addresses, are left out.
_DEMUXERS = (
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,gif,yuv4mpegpipe,h264,hevc,m4v,ivf,nut,mjpeg,jpeg_pipe"
)
# Decoders compare this with a frame's padded size, before they allocate it.
_DECODER_OPTIONS = {"max_pixels": str(limits.MAX_PIXELS + 128 * limits.MAX_SIDE)}
_RATE_PACKETS = 32
_DEFAULT_FPS = 25.0
_CUT_SHORT = "the file breaks off before its end"


class VideoFile:
    """The first video stream of a file."""

    def __init__(self, path: Path) -> None:
        self.damage = ""
        """what was wrong with the packets given out so far"""
        self._path = path
        self.container = _open(path)
        try:
            self.stream = self._first_video_stream()
            self.codec = self.stream.codec_context.codec.canonical_name
            self.tick_seconds = float(self.stream.time_base or 0)
            self.stamps_in_decoding_order = self.container.format.name == "avi"
            self._read_error = ""
            self._unread = self._demux()
            self._ahead = deque(islice(self._unread, _RATE_PACKETS))
            self.fps = self._frame_rate()
        except BaseException:
            self.container.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.container.close()

    def packets(self) -> Iterator[Packet]:
        """Those not yet given out, in decoding order."""
        while (packet := self._ahead.popleft() if self._ahead else next(self._unread, None)) is not None:
            # MPEG-TS also marks the joins of a recording that was saved in parts; its decoder notices real losses.
            if packet.is_corrupt and self.container.format.name != "mpegts":
                self.damage = "some of its data is missing"
            yield packet
        if self._read_error:
            self.damage = f"{_CUT_SHORT}: {self._read_error}"
        elif is_cut_short(self._path, self.container.format.name):
            self.damage = _CUT_SHORT

    def _first_video_stream(self) -> av.VideoStream:
        streams = [s for s in self.container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise VideoError("has no video stream" + (": it is audio only" if self.container.streams.audio else ""))
        stream = streams[0]
        if stream.codec_context is None:
            raise VideoError("its video codec is not one that padflow can decode. Convert it to H.264.")
        limits.check_size(stream.width, stream.height)
        if not stream.width:  # a decoder that refuses a size also forgets it, so look again with none
            with _open(self._path, codec_whitelist="none") as header:
                for declared in header.streams.video:
                    if declared.index == stream.index:
                        limits.check_size(declared.width, declared.height)
        stream.codec_context.thread_count = 1
        stream.codec_context.options = dict(_DECODER_OPTIONS)
        return stream

    def _demux(self) -> Iterator[Packet]:
        try:
            yield from (packet for packet in self.container.demux(self.stream) if packet.size)
        except av.FFmpegError as error:
            self._read_error = error.strerror

    def _frame_rate(self) -> float:
        """The header's rate if the first packets bear it out, else theirs: headers say 1000, or 57600."""
        declared = [float(rate) for rate in (self.stream.guessed_rate, self.stream.average_rate) if rate]
        stamps = sorted({packet.pts for packet in self._ahead if packet.pts is not None})
        if len(self._ahead) == _RATE_PACKETS:
            stamps = stamps[: _RATE_PACKETS * 3 // 4]  # B-frames still to come leave gaps among the last
        if len(stamps) < 2:
            return declared[-1] if declared else _DEFAULT_FPS
        measured = (len(stamps) - 1) / ((stamps[-1] - stamps[0]) * self.tick_seconds)
        nearest = min(declared, key=lambda rate: abs(rate - measured), default=measured)
        return nearest if 2 / 3 < nearest / measured < 3 / 2 else measured


def _open(path: Path, **more: str) -> av.container.InputContainer:
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file", **_DECODER_OPTIONS, **more}
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise VideoError("is not a regular file")
        if not status.st_size:
            raise VideoError("is empty (0 bytes)")
        # The prefix keeps a colon in the name from being read as a protocol.
        return av.open(f"file:{path.absolute()}", options=options, metadata_errors="replace")
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise VideoError(f"cannot be read: {error.strerror}") from error
    except av.error.ArgumentError as error:
        raise VideoError("is not a video: it is a playlist, or of a format that padflow does not open") from error
    except (av.FFmpegError, OSError) as error:
        raise VideoError("is not a video, or is corrupt: its header is damaged or missing") from error
