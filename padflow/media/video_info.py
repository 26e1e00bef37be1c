"""A video's size, length, rate and codec, read from its packets and its first frame."""

from dataclasses import dataclass, replace

import numpy as np

from padflow.core.records import OK, TRUNCATED, Source
from padflow.media import still_files
from padflow.media.container import VideoFile
from padflow.media.decode import Decoding, index_of, with_main_size
from padflow.media.frames import Frame
from padflow.media.timeline import STAMP_ROUNDING_SECONDS, PacketIndex, mean_rate
from padflow.media.video import VideoDecoder


@dataclass(frozen=True, kw_only=True)
class VideoInfo:
    """Fields of `Video`. All except `size_bytes` describe only the part within `max_seconds`."""

    width: int
    height: int
    frames: int
    seconds: float
    fps: float
    """the mean rate"""
    codec: str
    size_bytes: int
    bitrate_kbps: float
    """of the video stream alone"""
    status: str = OK
    reason: str = ""


def probe(source: Source) -> VideoInfo:
    """Raises VideoError if no frame decodes."""
    return probe_with_frame(source)[0]


def probe_with_frame(source: Source) -> tuple[VideoInfo, Frame]:
    """Like `probe`, but also return the first frame, which had to be decoded anyway."""
    return _probe_stills(source) if still_files.is_stills(source.path) else _probe_video(source)


def has_variable_rate(source: Source) -> bool:
    if still_files.is_stills(source.path):
        return False
    index = index_of(source)
    times = np.sort(index.used()[1])
    return not np.allclose(times, np.arange(len(times)) / index.fps, rtol=0, atol=STAMP_ROUNDING_SECONDS)


def _probe_stills(source: Source) -> tuple[VideoInfo, Frame]:
    decoding = Decoding(source)
    first, used = next(iter(decoding)), still_files.files_of(source)
    sizes = {file: file.stat().st_size for file in still_files.files_of(Source(source.path))}
    used_bytes = sum(sizes[file] for file in used)
    facts = _facts(first, decoding.codec, len(used), still_files.FPS, used_bytes, sum(sizes.values()))
    return _with_damage(facts, decoding.damage), first


def _probe_video(source: Source) -> tuple[VideoInfo, Frame]:
    with VideoFile(source.path) as file:
        index, decoder = PacketIndex(file, source.max_seconds), VideoDecoder(file, source)
        first = next(decoder.frames(file.opening(index.packets)), None)
        index.finish()
    rows, times = index.used(decoder.first_stamp)
    source = source if source.size else with_main_size(source, index)
    if first and source.size not in (None, (first.width, first.height)):
        first = next(iter(Decoding(source)))
    # A packet may be half of an interlaced frame, or in VP8 a frame that is never shown.
    one_for_one = index.regular and not decoder.interlaced and file.codec != "vp8"
    if first and one_for_one and not (file.damage or decoder.damage) and len(times):
        frames, last_seconds, damage = len(times), float(times.max()), ""
    else:
        decoding = Decoding(source)
        decoded = iter(decoding)
        first = next(decoded)
        last_seconds = max((frame.time_seconds for frame in decoded), default=0.0)
        frames, damage = decoding.frames, decoding.damage
    fps, used_bytes = mean_rate(frames, last_seconds, file.fps), int(np.array(index.sizes)[rows].sum())
    facts = _facts(first, file.codec, frames, fps, used_bytes, source.path.stat().st_size)
    return _with_damage(facts, damage), first


def _with_damage(facts: VideoInfo, damage: str) -> VideoInfo:
    return replace(facts, status=TRUNCATED, reason=damage) if damage else facts


def _facts(first: Frame, codec: str, frames: int, fps: float, used_bytes: int, size_bytes: int) -> VideoInfo:
    return VideoInfo(
        width=first.width,
        height=first.height,
        frames=frames,
        seconds=round(frames / fps, 6),
        fps=round(fps, 6),
        codec=codec,
        size_bytes=size_bytes,
        bitrate_kbps=round(used_bytes * 8 / 1000 * fps / frames, 3),
    )
