"""Upright frames from a video, a still or a folder of frames, one at a time."""

from collections.abc import Iterator

import numpy as np

from padflow.core.errors import VideoError
from padflow.core.records import Image, Source
from padflow.media import stills
from padflow.media.container import VideoFile
from padflow.media.frames import Frame, Layout
from padflow.media.geometry import Turn


class Decoding:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.fps = 0.0
        self.frames = 0
        self.damage = ""
        self.codec = ""

    def __iter__(self) -> Iterator[Frame]:
        for frame in self._stills() if stills.is_stills(self.source.path) else self._video():
            self.frames += 1
            yield frame
        if not self.frames:
            raise VideoError("no frame of it decodes")

    def _stills(self) -> Iterator[Frame]:
        self.fps = stills.FPS
        for index, file in enumerate(stills.files_of(self.source)):
            rgb, self.codec = stills.read_still(file, self.source.rotation)
            yield Frame.from_rgb(rgb, index, index / self.fps)

    def _video(self) -> Iterator[Frame]:
        with VideoFile(self.source.path) as file:
            self.fps, self.codec = file.fps, file.stream.codec_context.codec.canonical_name
            origin = None
            for index, raw in enumerate(_all(file)):
                origin = raw.time if origin is None else origin
                time = raw.time - origin if raw.time is not None else index / self.fps
                if index and self.source.max_seconds is not None and time >= self.source.max_seconds - 1e-6:
                    return
                matrix = raw.side_data.get("DISPLAYMATRIX")
                turn = Turn.from_display_matrix(np.frombuffer(matrix, np.int32)) if matrix else Turn()
                size = turn.size(round(raw.width * (file.stream.sample_aspect_ratio or 1)), raw.height)
                yield Frame([raw.to_ndarray(format="rgb24", threads=1)], Layout(*size, turn), index, time)


def _all(file):
    for packet in file.packets():
        yield from file.stream.decode(packet)
    for raw in file.stream.decode(None):
        raw.time_base = file.stream.time_base
        yield raw


def sample_frames(source: Source, count: int) -> list[Image]:
    return [frame.rgb() for _, frame in zip(range(count), Decoding(source))]
