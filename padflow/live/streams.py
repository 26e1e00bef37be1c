"""Opens a camera or a stream URL. Errors never include more of the address than `shown` returns."""

import re
import ssl
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import av

from padflow.core.errors import PadflowError, VideoError
from padflow.core.records import Source
from padflow.live.addresses import is_url, shown
from padflow.media.container import ANY_METADATA, DECODER_OPTIONS, DEFAULT_FPS, Packet, VideoInput
from padflow.media.frames import Frame
from padflow.media.video import VideoDecoder

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https", "tcp", "udp", "rtp")
OPEN_SECONDS, SILENCE_SECONDS = 15.0, 5.0
POLL_SECONDS = 0.005
CAMERA_FORMATS = {"linux": "v4l2", "darwin": "avfoundation", "win32": "dshow"}

_SILENT = "it sent nothing for too long"
_CAMERA = re.compile(r"[0-9]{1,3}|/dev/video[0-9]+|/dev/v4l/.+|video=.+")
_PROTOCOLS = ",".join([*SCHEMES, "tls", "crypto", "httpproxy"])  # not `file`, which a playlist could name


def is_live(source: str) -> bool:
    return is_url(source) or (bool(_CAMERA.fullmatch(source)) and not Path(source).is_file())


class Stream(VideoInput):
    """A connection. Raises VideoError if it cannot be made."""

    def __init__(self, source: str) -> None:
        super().__init__(_connect(source))
        self.stream.codec_context.thread_type = "SLICE"  # frame threading would add a frame of latency per thread
        rate = float(self.stream.average_rate or self.stream.guessed_rate or 0)
        self.fps = rate if 0 < rate <= 240 else DEFAULT_FPS
        self.is_recording = self.container.duration is not None and (
            (self.container.size or 0) > 0 or self.container.format.name == "hls"
        )
        """whether it is a finished file on a server, which has an end and waits for its reader"""

    def packets(self) -> Iterator[Packet]:
        waiting_since = time.monotonic()
        while time.monotonic() - waiting_since < SILENCE_SECONDS:
            try:
                for packet in self.container.demux(self.stream):
                    if packet.size:
                        yield packet
                        waiting_since = time.monotonic()
            except BlockingIOError:  # avfoundation does not wait for the camera's next frame
                time.sleep(POLL_SECONDS)
                continue
            except av.FFmpegError as error:
                self.damage = _reason(error)
            return
        self.damage = _SILENT

    def frames(self) -> Iterator[Frame]:
        return VideoDecoder(self, Source(Path())).frames(self.packets())


def _connect(source: str) -> av.container.InputContainer:
    av.logging.set_level(None)  # FFmpeg's own messages quote the address
    options, camera = dict(DECODER_OPTIONS), None
    if is_url(source):
        scheme, _, rest = source.strip().partition("://")
        if scheme.lower() not in SCHEMES:
            raise PadflowError(f"{shown(source)} is not a kind of stream to watch. Use one of: {', '.join(SCHEMES)}.")
        source = f"{scheme.lower()}://{rest}"
        options |= {"protocol_whitelist": _PROTOCOLS, "rtsp_flags": "prefer_tcp", "tls_verify": "1"}
        options |= {"analyzeduration": "1000000"}
        if authorities := ssl.get_default_verify_paths().cafile:
            options["ca_file"] = authorities
    else:
        camera = CAMERA_FORMATS.get(sys.platform)
        source = f"/dev/video{source}" if camera == "v4l2" and source.isdigit() else source
        options |= {"framerate": "30"} if camera == "avfoundation" else {}  # its default, 29.97, suits few cameras
    try:
        timeout = (OPEN_SECONDS, SILENCE_SECONDS)
        return av.open(source, format=camera, options=options, timeout=timeout, **ANY_METADATA)
    except (av.FFmpegError, OSError, ValueError) as error:
        reason = _reason(error)
    raise VideoError(reason)  # outside `except`, so that PyAV's error, which has the address, is not chained


def _reason(error: Exception) -> str:
    if isinstance(error, av.error.ExitError):
        return _SILENT
    return getattr(error, "strerror", None) or type(error).__name__
