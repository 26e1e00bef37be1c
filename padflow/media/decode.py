"""Upright frames from a video, a still or a folder of frames, one at a time."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from padflow.core.errors import VideoError
from padflow.core.records import File, Image, Source
from padflow.media import still_files
from padflow.media.bit_depth import BitDepth
from padflow.media.container import VideoFile
from padflow.media.frames import Frame
from padflow.media.geometry import fitted
from padflow.media.timeline import PacketIndex
from padflow.media.video import VideoDecoder

if TYPE_CHECKING:
    from padflow.media.still_reader import DecodedStill

_SAMPLING_PIXELS = 8_000_000  # decoded after each keyframe: 4 frames of 1080p, 100 of 320x240
_MIDDLE_PICTURES = 3  # of a folder; one of them is lit even if the lamp pulses


class Decoding:
    """Iterate for the frames of `source`. Raises VideoError if there is none.

    All frames have the clip's main size, which is that of its middle. Others are fitted into it, between black bars.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.fps = 0.0
        """the nominal rate, known once the first frame is out"""
        self.codec = ""
        self.is_tagged = False
        """whether the file says how to turn its pictures; also known once the first frame is out"""
        self.frames = 0
        self.damage = ""
        """after the last frame: why some frames are missing, if any are"""
        self._begun: tuple[Frame, Generator[Frame]] | None = None

    def peek(self) -> Frame:
        """The first frame. The next iteration goes on from it, and so decodes nothing twice."""
        frames = self._frames()
        self._begun = next(frames), frames
        return self._begun[0]

    def __iter__(self) -> Generator[Frame]:
        begun, self._begun = self._begun, None
        if begun:
            yield begun[0]
        frames, begun = begun[1] if begun else self._frames(), None  # lets go of the first frame
        yield from frames

    def _frames(self) -> Generator[Frame]:
        self.frames, self.damage = 0, ""
        for frame in self._stills() if still_files.is_stills(self.source.file) else self._video():
            self.frames += 1
            yield frame
        if not self.frames:
            raise VideoError(f"no frame of it decodes: {self.damage or 'it is corrupt or holds none'}")

    def _stills(self) -> Iterator[Frame]:
        self.fps = still_files.FPS
        files, problems = _still_files(self.source), []
        reader = _FolderReader(self.source, files)
        for file in files:
            try:
                rgb, still = reader.read(file)
            except VideoError as error:
                if isinstance(file, bytes) or file == self.source.path:
                    raise
                problems.append(f"{file.name} {error}")
                continue
            self.codec, self.is_tagged, self.damage = still.codec, still.is_tagged, self.damage or still.damage
            yield Frame.from_rgb(rgb, self.frames, self.frames / self.fps)
        if problems:
            self.damage = f"{len(problems)} of its pictures cannot be used: {problems[0]}"

    def _video(self) -> Iterator[Frame]:
        source = self.source if self.source.size else with_main_size(self.source, index_of(self.source))
        with VideoFile(source.file) as file:
            self.fps, self.codec = file.fps, file.codec
            decoder = VideoDecoder(file, source)
            for frame in decoder.frames(file.packets()):
                self.is_tagged = decoder.is_tagged
                yield frame
            self.damage = decoder.damage


def _still_files(source: Source) -> Sequence[File]:
    return still_files.files_of(source) if source.content is None else [source.content]


class _FolderReader:
    """Reads the pictures of one clip at one size and one bit depth."""

    def __init__(self, source: Source, files: Sequence[File]) -> None:
        self._rotation, self._size, self._depth = source.rotation, source.size, BitDepth()
        for file in files[(len(files) - 1) // 2 :][:_MIDDLE_PICTURES] if len(files) > 1 else ():
            with suppress(VideoError):
                self.read(file)

    def read(self, file: File) -> tuple[Image, DecodedStill]:
        from padflow.media.still_reader import read_still  # a process that sees only videos need not load Pillow

        still = read_still(file, self._rotation)
        self._size = self._size or (still.samples.shape[1], still.samples.shape[0])
        return fitted(self._depth.to_rgb(still.samples), self._size), still


def index_of(source: Source) -> PacketIndex:
    """Index a video's packets without decoding them."""
    with VideoFile(source.file) as file:
        index = PacketIndex(file, source.max_seconds)
        index.finish()
    return index


def with_main_size(source: Source, index: PacketIndex) -> Source:
    """Set `size` from the last keyframe up to the video's middle. If that is the first frame, leave it unset."""
    used, _ = index.used()
    if not len(used) or not (start := int(_keyframes_before(index, used[[(len(used) - 1) // 2]])[0])):
        return source
    with VideoFile(source.file) as file:
        decoder = VideoDecoder(file, replace(source, max_seconds=None))
        middle = next(decoder.frames(islice(file.packets(), start, start + 1)), None)
    return replace(source, size=(middle.width, middle.height)) if middle else source


def sample_frames(source: Source, count: int) -> list[Image]:
    """Up to `count` frames spread over the part used, the first among them.

    Only the frames just after a keyframe are decoded, so those of a large video with few keyframes lie close together.
    """
    pictures = list((_sample_stills if still_files.is_stills(source.file) else _sample_video)(source, count))
    return pictures or [frame.rgb() for frame in islice(Decoding(source), count)]  # raises if nothing decodes


def _spread(total: int, count: int) -> list[int]:
    return np.linspace(0, total - 1, min(total, count)).round().astype(int).tolist()


def _keyframes_before(index: PacketIndex, packets: NDArray[np.intp]) -> NDArray[np.intp]:
    keyframes = np.union1d([0], np.flatnonzero(index.keyframes))
    return keyframes[np.searchsorted(keyframes, packets, side="right") - 1]


def _sample_stills(source: Source, count: int) -> Iterator[Image]:
    reader = _FolderReader(source, files := _still_files(source))
    for place in _spread(len(files), count):
        with suppress(VideoError):
            yield reader.read(files[place])[0]


def _sample_video(source: Source, count: int) -> Iterator[Image]:
    index = index_of(source)
    source = source if source.size else with_main_size(source, index)
    used, _ = index.used()
    targets = used[_spread(len(used), count)]
    starts = _keyframes_before(index, targets)
    with VideoFile(source.file) as file:
        reach = _SAMPLING_PIXELS // max(1, file.stream.codec_context.width * file.stream.codec_context.height)
        decoder, packets, position = VideoDecoder(file, replace(source, max_seconds=None)), file.packets(), 0
        for start in np.unique(starts).tolist():
            wanted = targets[starts == start]
            run = used[(used >= start) & (used <= wanted[-1])][: max(reach, len(wanted))]
            places = np.searchsorted(run, wanted).tolist() if run[-1] == wanted[-1] else _spread(len(run), len(wanted))
            frames = decoder.frames(islice(packets, start - position, run[-1] + 1 - position))
            yield from (frame.rgb() for place, frame in enumerate(frames) if place in places)
            position = run[-1] + 1
