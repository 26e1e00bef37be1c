"""Upright frames from a video, a still or a folder of frames, one at a time."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from padflow.core.errors import VideoError
from padflow.core.records import Image, Source
from padflow.media import still_files
from padflow.media.container import VideoFile
from padflow.media.frames import Frame
from padflow.media.geometry import resized
from padflow.media.timeline import PacketIndex
from padflow.media.video import VideoDecoder

_SAMPLING_PIXELS = 8_000_000  # decoded after each keyframe: 4 frames of 1080p, 100 of 320x240


class Decoding:
    """Iterate for the frames of `source`. Raises VideoError if there is none."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.fps = 0.0
        """the nominal rate, known once the first frame is out"""
        self.codec = ""
        self.frames = 0
        self.damage = ""
        """after the last frame: why some frames are missing, if any are"""

    def __iter__(self) -> Generator[Frame]:
        self.frames, self.damage = 0, ""
        for frame in self._stills() if still_files.is_stills(self.source.path) else self._video():
            self.frames += 1
            yield frame
        if not self.frames:
            raise VideoError(f"no frame of it decodes: {self.damage or 'it is corrupt or holds none'}")

    def _stills(self) -> Iterator[Frame]:
        self.fps = still_files.FPS
        size, problems = None, []
        for file in still_files.files_of(self.source):
            try:
                rgb, self.codec = _read_still(file, self.source.rotation)
            except VideoError as error:
                if file == self.source.path:
                    raise
                problems.append(f"{file.name} {error}")
                continue
            size = size or (rgb.shape[1], rgb.shape[0])
            yield Frame.from_rgb(resized(rgb, size), self.frames, self.frames / self.fps)
        if problems:
            self.damage = f"{len(problems)} of its pictures cannot be used: {problems[0]}"

    def _video(self) -> Iterator[Frame]:
        with VideoFile(self.source.path) as file:
            self.fps, self.codec = file.fps, file.codec
            decoder = VideoDecoder(file, self.source)
            yield from decoder.frames(file.packets())
            self.damage = decoder.damage


def sample_frames(source: Source, count: int) -> list[Image]:
    """Up to `count` frames spread over the part used, the first among them.

    Only the frames just after a keyframe are decoded, so those of a large video with few keyframes lie close together.
    """
    pictures = list((_sample_stills if still_files.is_stills(source.path) else _sample_video)(source, count))
    pictures = pictures or [frame.rgb() for frame in islice(Decoding(source), count)]  # raises if nothing decodes
    return [resized(picture, pictures[0].shape[1::-1]) for picture in pictures]


def _read_still(file: Path, rotation: int | None) -> tuple[Image, str]:
    from padflow.media.still_reader import read_still  # a process that sees only videos need not load Pillow

    return read_still(file, rotation)


def _spread(total: int, count: int) -> list[int]:
    return np.linspace(0, total - 1, min(total, count)).round().astype(int).tolist()


def _sample_stills(source: Source, count: int) -> Iterator[Image]:
    files = still_files.files_of(source)
    for place in _spread(len(files), count):
        with suppress(VideoError):
            yield _read_still(files[place], source.rotation)[0]


def _sample_video(source: Source, count: int) -> Iterator[Image]:
    with VideoFile(source.path) as file:
        index = PacketIndex(file, source.max_seconds)
        index.finish()
    used, _ = index.used()
    targets = used[_spread(len(used), count)]
    keyframes = np.union1d([0], np.flatnonzero(index.keyframes))
    starts = keyframes[np.searchsorted(keyframes, targets, side="right") - 1]
    with VideoFile(source.path) as file:
        reach = _SAMPLING_PIXELS // max(1, file.stream.codec_context.width * file.stream.codec_context.height)
        decoder, packets, position = VideoDecoder(file, replace(source, max_seconds=None)), file.packets(), 0
        for start in np.unique(starts).tolist():
            wanted = targets[starts == start]
            run = used[(used >= start) & (used <= wanted[-1])][: max(reach, len(wanted))]
            places = np.searchsorted(run, wanted).tolist() if run[-1] == wanted[-1] else _spread(len(run), len(wanted))
            frames = decoder.frames(islice(packets, start - position, run[-1] + 1 - position))
            yield from (frame.rgb() for place, frame in enumerate(frames) if place in places)
            position = run[-1] + 1
