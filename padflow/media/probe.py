"""The facts of a video, from its packets and one frame."""

from dataclasses import dataclass

from padflow.core.records import OK, Source
from padflow.media.decode import Decoding


@dataclass(frozen=True, kw_only=True)
class Probe:
    width: int
    height: int
    frames: int
    seconds: float
    fps: float
    codec: str
    size_bytes: int
    bitrate_kbps: float
    status: str = OK
    reason: str = ""


def probe(source: Source) -> Probe:
    decoding = Decoding(source)
    for frame in decoding:
        pass
    seconds, size = frame.time_seconds + 1 / decoding.fps, source.path.stat().st_size
    return Probe(
        width=frame.width,
        height=frame.height,
        frames=decoding.frames,
        seconds=seconds,
        fps=decoding.fps,
        codec=decoding.codec,
        size_bytes=size,
        bitrate_kbps=size / 125 / seconds,
    )
