"""Filming a whole source into files."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import cv2
import PIL.Image

from padflow.core.records import Source
from padflow.media.decode import Decoding, sample_frames
from padflow.media.encode import Encoder
from padflow.media.faces import load_detector
from padflow.media.suffixes import STILL_SUFFIXES
from padflow.variants.simulator.draws import Take
from padflow.variants.simulator.planes import Planes
from padflow.variants.simulator.shot import Shot
from padflow.variants.simulator.subject import Subject, find_subject

SEARCHED_FRAMES = 4


def film(source: Source, outputs: Sequence[tuple[Take, Path]], detector: str) -> list[dict[str, Any]]:
    """Write each take to its path, as a still if that is its suffix, and return the values behind each."""
    cv2.setNumThreads(1)
    subject = find_subject(sample_frames(source, SEARCHED_FRAMES), load_detector(detector))
    shots = [(Shot(take, subject), path) for take, path in outputs]
    for shot, path in shots:
        if path.suffix.lower() in STILL_SUFFIXES:
            picture = shot.film(Planes.of(subject.portrait), 0.0).rgb(subject.size)
            PIL.Image.fromarray(picture).save(path, quality=shot.take.camera.jpeg_quality)
    if clips := [(shot, path) for shot, path in shots if path.suffix.lower() not in STILL_SUFFIXES]:
        _write_clips(source, subject, clips)
    return [shot.drawn() for shot, _ in shots]


def _write_clips(source: Source, subject: Subject, clips: Sequence[tuple[Shot, Path]]) -> None:
    decoding = Decoding(source)
    frames = iter(decoding)
    first = next(frames)
    width, height = subject.size
    with ExitStack() as stack:
        encoders = [
            stack.enter_context(Encoder(path, width=width, height=height, fps=decoding.fps, crf=shot.take.camera.crf))
            for shot, path in clips
        ]
        for frame in chain([first], frames):
            planes = Planes.of(frame.rgb())
            for (shot, _), encoder in zip(clips, encoders, strict=True):
                encoder.write(shot.film(planes, frame.time_seconds).rgb(subject.size), frame.time_seconds)
