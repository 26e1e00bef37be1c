"""Tiny synthetic clips for tests."""

from fractions import Fraction

import av
import cv2
import numpy as np

from padflow.core.records import Source
from padflow.media.decode import Decoding
from padflow.media.encode import Encoder


def scene(width=96, height=64, seed=0):
    """A smooth, colourful picture with no symmetry."""
    coarse = np.random.default_rng(seed).integers(40, 216, (height // 16 + 2, width // 16 + 2, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def moving(frames=10, width=96, height=64, seed=0):
    """A scene that drifts one pixel a frame."""
    wide = scene(width + frames, height, seed)
    return [np.ascontiguousarray(wide[:, index : index + width]) for index in range(frames)]


def write_clip(path, images=None, *, fps=25, times=None, crf=18, **shape):
    """Encode `images`, or else `moving(**shape)`, and return `path`. `times` are seconds, for a variable rate."""
    images = moving(**shape) if images is None else list(images)
    height, width = images[0].shape[:2]
    path.parent.mkdir(parents=True, exist_ok=True)
    with Encoder(path, width=width, height=height, fps=fps, crf=crf) as encoder:
        for index, image in enumerate(images):
            encoder.write(image, index / fps if times is None else times[index])
    return path


def psnr(first, second):
    """In dB, between two pictures or two stacks of them."""
    error = np.mean((np.asarray(first, np.float32) - np.asarray(second, np.float32)) ** 2)
    return 10 * np.log10(255**2 / max(float(error), 1e-10))


def write_stream(path, frames, *, codec="libx264", options=None, prepare=None, muxer=None, fps=25):
    """Encode `av.VideoFrame`s as they are, without padflow. `prepare(stream)` may set tags before the first one."""
    with av.open(f"file:{path}", "w", container_options=muxer or {}) as container:
        stream = container.add_stream(codec, fps, options or {})
        first, encoder = frames[0], stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, first.format.name
        encoder.colorspace, encoder.color_range = first.colorspace, first.color_range
        encoder.color_trc, encoder.thread_count = first.color_trc, 1
        if prepare:
            prepare(stream)
        for index, frame in enumerate(frames):
            frame.pts, frame.time_base = index, Fraction(1, fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def write_latin_1_tags(path):
    """Ten frames, in a file whose title and whose stream's title are not valid UTF-8."""

    def name(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "Andr? M?ller"

    content = write_stream(path, av_frames(moving()), prepare=name).read_bytes()
    assert b"Andr? M?ller" in content
    path.write_bytes(content.replace(b"Andr? M?ller", "André Müller".encode("latin-1")))
    return path


def av_frames(images, pixel_format="yuv420p"):
    return [av.VideoFrame.from_ndarray(image).reformat(format=pixel_format, threads=1) for image in images]


def decoded(path, **source):
    """All of a file's pictures."""
    return [frame.rgb() for frame in Decoding(Source(path, **source))]
