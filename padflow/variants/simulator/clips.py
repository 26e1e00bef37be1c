"""Filming a whole source into files."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2

from padflow.core.records import Source
from padflow.media.decode import Decoding
from padflow.media.encode import Writer, av_frame, open_output, x264_options
from padflow.media.faces import load_detector
from padflow.media.pictures import save_picture
from padflow.media.suffixes import STILL_SUFFIXES
from padflow.media.yuv import YuvFormat
from padflow.variants.simulator.planes import VIDEO, Planes
from padflow.variants.simulator.shot import Shot
from padflow.variants.simulator.subject import Subject, find_subject
from padflow.variants.simulator.take import Take

PIXELS_AT_ONCE = 4 * 1920 * 1088
"""Each open encoder holds several frames. Past this many pixels of output, the source is decoded again."""

Output = tuple[Take, Path]


def encoder_options(take: Take) -> dict[str, str]:
    """A camera encodes as it films, with no later frame to look at. That also takes under half the memory."""
    return {"crf": str(take.camera.crf), **x264_options("veryfast", "bframes=0", "rc-lookahead=0", "mbtree=0")}


def film(source: Source, outputs: Sequence[Output], detector: str, comment: str = "") -> list[dict[str, Any]]:
    """Write each take to its path, as a still if that is its suffix, and return the values behind each."""
    cv2.setNumThreads(1)
    subject = find_subject(source, load_detector(detector))
    drawn = {
        path: _write_still(subject, take, path, comment)
        for take, path in outputs
        if path.suffix.lower() in STILL_SUFFIXES
    }
    clips = [(take, path) for take, path in outputs if path not in drawn]
    step = max(1, PIXELS_AT_ONCE // (subject.size[0] * subject.size[1]))
    for start in range(0, len(clips), step):
        drawn |= _write_clips(source, subject, clips[start : start + step], comment)
    return [drawn[path] for _, path in outputs]


def _write_still(subject: Subject, take: Take, path: Path, comment: str) -> dict[str, Any]:
    shot = Shot(take, subject)
    picture = shot.film(Planes.of(subject.portrait), 0.0).rgb(subject.size)
    save_picture(picture, path, comment=comment, quality=take.camera.jpeg_quality)
    return shot.drawn()


def _write_clips(
    source: Source, subject: Subject, outputs: Sequence[Output], comment: str
) -> dict[Path, dict[str, Any]]:
    shots = {path: Shot(take, subject) for take, path in outputs}
    decoding, form = Decoding(source), YuvFormat(*subject.size, VIDEO)
    writers: list[Writer] = []
    with ExitStack() as stack:
        for frame in decoding:
            writers = writers or [  # only now is the rate known
                stack.enter_context(
                    Writer(open_output(path, comment), form, decoding.fps, "libx264", encoder_options(take))
                )
                for take, path in outputs
            ]
            planes, seconds = Planes.of_frame(frame), frame.time_seconds
            for shot, writer in zip(shots.values(), writers, strict=True):
                writer.write_frame(av_frame(shot.film(planes, seconds).encoded(form), form), seconds)
    return {path: shot.drawn() for path, shot in shots.items()}
