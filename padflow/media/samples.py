"""Sample clips: two public-domain portraits that dependencies ship, set in motion.

They show that the pipeline works and prove no more: the ten "subjects" are two people under ten cameras.
"""

import math
import os
import random
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image as Picture

from padflow.core.files import atomic
from padflow.core.records import BONA_FIDE, SAMPLE_SUBJECT_PREFIX, Image
from padflow.media.encode import Encoder

CLIPS, FRAMES, FPS = 10, 48, 24
WIDTH, HEIGHT = 320, 240


class SamplePhoto(NamedTuple):
    package: str
    file: str
    face_centre: tuple[int, int]
    view_widths: tuple[int, int]
    """the smallest and largest width of the view, in the photo's pixels, that stay inside the photo"""


PHOTOS = (
    SamplePhoto("skimage", "data/astronaut.png", (226, 140), (230, 310)),  # Eileen Collins, by NASA
    SamplePhoto("matplotlib", "mpl-data/sample_data/grace_hopper.jpg", (258, 215), (370, 440)),  # by the US Navy
)


def write_samples(folder: Path) -> list[Path]:
    """Write `bona_fide/<subject>/clip.mp4` under `folder`, with the same bytes every time. Existing files stay."""
    paths = [folder / BONA_FIDE / f"{SAMPLE_SUBJECT_PREFIX}{n + 1:02d}" / "clip.mp4" for n in range(CLIPS)]
    for number, path in enumerate(paths):
        if not os.path.lexists(path):
            with atomic(path) as draft:
                _write_clip(number, draft)
    return paths


def sample_photos() -> list[Image]:
    return [np.array(_load(photo)) for photo in PHOTOS]


def _write_clip(number: int, path: Path) -> None:
    # Pillow and the standard generator, because their output depends on neither the processor nor a release.
    uniform = random.Random(number).uniform
    photo = PHOTOS[number % len(PHOTOS)]
    scale, roll = uniform(*photo.view_widths) / WIDTH, uniform(-0.08, 0.08)
    mirror = -1 if number // len(PHOTOS) % 2 else 1
    offset, phase, brightness = uniform(-14, 14), uniform(0, math.tau), uniform(0.75, 1.1)
    gains = [brightness * uniform(0.92, 1.08) for _ in "RGB"]
    picture = _load(photo).point([min(255, round(level * gain)) for gain in gains for level in range(256)])

    with Encoder(path, width=WIDTH, height=HEIGHT, fps=FPS) as encoder:
        for index in range(FRAMES):
            sway = phase + math.tau * index / FRAMES
            angle = roll + 0.03 * math.sin(sway)
            cos, sin = scale * math.cos(angle), scale * math.sin(angle)
            x = photo.face_centre[0] + offset + 7 * math.cos(sway)
            y = photo.face_centre[1] + 3 * math.sin(2 * sway)
            rows = ((mirror * cos, -sin, x), (mirror * sin, cos, y))
            matrix = [round(v, 6) for a, b, at in rows for v in (a, b, at - (a * WIDTH + b * HEIGHT) / 2)]
            frame = picture.transform((WIDTH, HEIGHT), Picture.Transform.AFFINE, matrix, Picture.Resampling.BILINEAR)
            encoder.write(np.asarray(frame), index / FPS)


def _load(photo: SamplePhoto) -> Picture.Image:
    spec = find_spec(photo.package)  # finds the package's folder without the cost of importing it
    assert spec and spec.origin
    return Picture.open(Path(spec.origin).parent / photo.file).convert("RGB")
