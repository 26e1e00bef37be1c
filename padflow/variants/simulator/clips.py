"""Renders simulated clips and stills of a source into files."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from padflow.core.records import Source
from padflow.media.decode import Decoding
from padflow.media.encode import Writer, av_frame, open_output, x264_options
from padflow.media.faces import load_detector
from padflow.media.pictures import save_picture
from padflow.media.suffixes import STILL_SUFFIXES
from padflow.media.yuv import YuvFormat
from padflow.variants.simulator.excerpt import excerpt_with_face
from padflow.variants.simulator.params import SimulationParams
from padflow.variants.simulator.planes import VIDEO, Planes, Size
from padflow.variants.simulator.renderer import Renderer
from padflow.variants.simulator.subject import Subject, find_subject

PIXELS_AT_ONCE = 4 * 1920 * 1088
"""Each open encoder holds several frames. Past this many pixels of output, the source is decoded again."""

Output = tuple[SimulationParams, Path]


def encoder_options(params: SimulationParams) -> dict[str, str]:
    """Encode as a camera does: with a quick search, and with no lookahead, B-frames or detection of cuts."""
    return {"crf": str(params.camera.crf), **x264_options("superfast", "bframes=0", "weightp=0", "scenecut=0")}


def simulate_clips(
    source: Source,
    outputs: Sequence[Output],
    detector: str,
    comment: str = "",
    *,
    max_frames: int | None = None,
    size: Size | None = None,
) -> list[dict[str, Any]]:
    """Render each output, as a still if its suffix is a picture's, and return the sampled values of each.

    With `size`, the source is scaled down to it first.
    """
    source_pixels, source = math.prod(source.size or (0,)), replace(source, size=size or source.size)
    excerpt = excerpt_with_face(source, max_frames, load_detector(detector)) if max_frames else None
    subject = find_subject(source, load_detector(detector), excerpt)
    drawn = {
        path: _write_still(subject, params, path, comment)
        for params, path in outputs
        if path.suffix.lower() in STILL_SUFFIXES
    }
    clips = [(params, path) for params, path in outputs if path not in drawn]
    # The decoder of a larger source takes memory too, and so leaves room for fewer encoders.
    step = max(1, PIXELS_AT_ONCE // max(math.prod(subject.size), source_pixels // 2))
    for start in range(0, len(clips), step):
        drawn |= _write_clips(source, excerpt, subject, clips[start : start + step], comment)
    return [drawn[path] | ({"first_frame": excerpt.start} if excerpt else {}) for _, path in outputs]


def _write_still(subject: Subject, params: SimulationParams, path: Path, comment: str) -> dict[str, Any]:
    renderer = Renderer(params, subject)
    picture = renderer.render(Planes.of(subject.portrait), 0.0).rgb(subject.size)
    save_picture(picture, path, comment=comment, quality=params.camera.jpeg_quality)
    return renderer.drawn()


def _write_clips(
    source: Source, excerpt: range | None, subject: Subject, outputs: Sequence[Output], comment: str
) -> dict[Path, dict[str, Any]]:
    renderers = {path: Renderer(params, subject) for params, path in outputs}
    decoding, form = Decoding(source), YuvFormat(*subject.size, VIDEO)
    writers: list[Writer] = []
    with ExitStack() as stack:
        for frame in islice(decoding, excerpt.start, excerpt.stop) if excerpt else decoding:
            if not writers:  # only now is the rate known
                start_seconds = frame.time_seconds
                for params, path in outputs:
                    writer = Writer(open_output(path, comment), form, decoding.fps, "libx264", encoder_options(params))
                    writers.append(stack.enter_context(writer))
            planes, seconds = Planes.of_frame(frame), frame.time_seconds - start_seconds
            for renderer, writer in zip(renderers.values(), writers, strict=True):
                writer.write_frame(av_frame(renderer.render(planes, seconds).encoded(form), form), seconds)
    return {path: renderer.drawn() for path, renderer in renderers.items()}
