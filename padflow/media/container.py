"""The packets of a video file: opening it safely, its timing, and whether it breaks off."""

from collections import deque
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Self

import av

from padflow.core.errors import VideoError
from padflow.media import limits

# FFmpeg picks a demuxer by content, whatever the name. These hold their own pictures; playlists (hls, concat, dash,
# sdp, ...), which name other files and addresses, are left out.
_DEMUXERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,asf,ogg,mxf,dv,gif,yuv4mpegpipe,h264,hevc,m4v,ivf,nut"
# Decoders compare this with a frame's padded size.
_DECODER_OPTIONS = {"max_pixels": str(limits.MAX_PIXELS + 128 * limits.MAX_SIDE)}
_RATE_PACKETS = 16
_DEFAULT_FPS = 25.0


class VideoFile:
    """The first video stream of a file."""

    def __init__(self, path: Path) -> None:
        self.damage = ""
        """why the packets ended early, once they have"""
        self.container = _open(path)
        try:
            self.stream = self._first_video_stream()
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

    def packets(self) -> Iterator["av.Packet[Any]"]:
        while self._ahead:
            yield self._ahead.popleft()
        yield from self._unread

    def _first_video_stream(self) -> av.VideoStream:
        streams = [s for s in self.container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
        if not streams:
            raise VideoError("has no video stream" + (": it is audio only" if self.container.streams.audio else ""))
        stream = streams[0]
        if stream.codec_context is None:
            raise VideoError("its video codec is not one that padflow can decode. Convert it to H.264.")
        limits.check_size(stream.width, stream.height)
        stream.codec_context.thread_count = 1
        stream.codec_context.options = dict(_DECODER_OPTIONS)
        return stream

    def _demux(self) -> Iterator["av.Packet[Any]"]:
        try:
            for packet in self.container.demux(self.stream):
                if packet.size:
                    yield packet
        except av.FFmpegError as error:
            self.damage = f"the file breaks off: {error.strerror}"

    def _frame_rate(self) -> float:
        """The header's rate if the first packets bear it out, else theirs. Headers say 1000, or 57600."""
        declared = [float(rate) for rate in (self.stream.average_rate, self.stream.guessed_rate) if rate]
        return declared[0] if declared else _DEFAULT_FPS


def _open(path: Path) -> av.container.InputContainer:
    options = {"format_whitelist": _DEMUXERS, "protocol_whitelist": "file", **_DECODER_OPTIONS}
    try:
        if not path.stat().st_size:
            raise VideoError("is empty (0 bytes)")
        return av.open(f"file:{path.absolute()}", options=options)
    except OSError as error:
        raise VideoError(f"cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise VideoError("is not a video, or its header is damaged or missing") from error
