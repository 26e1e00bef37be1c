from itertools import product

import cv2
import numpy as np
import pytest

from padflow.core.records import Box, Source
from padflow.media.colour import Colour
from padflow.media.decode import Decoding
from padflow.media.frames import Frame, FrameLayout, FrameMean
from padflow.media.geometry import Orientation
from padflow.media.yuv import YuvFormat
from tests.clips import decoded, psnr, scene, write_clip


def planar(orientation, stretch=1):
    planes = YuvFormat(320, 200, Colour()).from_rgb(scene(320, 200))
    return Frame(planes, FrameLayout(*orientation.size(round(320 * stretch), 200), orientation, Colour(), (2, 2)))


@pytest.mark.parametrize(("flips", "stretch"), list(product(product((False, True), repeat=3), (1, 4 / 3))))
def test_a_region_of_planes_is_that_of_the_displayed_picture(flips, stretch):
    frame, rng = planar(Orientation(*flips), stretch), np.random.default_rng(0)
    for _ in range(12):
        box, size = Box(*rng.uniform(-20, 120, 2), *rng.uniform(20, 150, 2)), tuple(rng.integers(16, 64, 2).tolist())
        ours, plain = frame.region(box, size), Frame.from_rgb(frame.rgb()).region(box, size)
        assert ours.shape == (size[1], size[0], 3)
        assert np.abs(ours.astype(int) - plain).mean() < 2


@pytest.mark.parametrize("side", [32, 64, 100, 128, 200, 256, 333, 512, 700])
def test_a_region_is_an_area_resize(side):
    picture = cv2.add(scene(800, 800), np.random.default_rng(0).integers(0, 30, (800, 800, 3), np.uint8))
    method = cv2.INTER_AREA if side > 64 else cv2.INTER_LINEAR
    expected = cv2.resize(picture[21 : 21 + side, 33 : 33 + side], (64, 64), interpolation=method)
    assert psnr(Frame.from_rgb(picture).region(Box(33, 21, side, side), (64, 64)), expected) > 42


def test_edges_repeat_outside_the_frame():
    picture = scene()
    frame = Frame.from_rgb(picture)
    assert np.array_equal(
        frame.region(Box(-9, -9, 114, 82), (114, 82)), np.pad(picture, [(9, 9), (9, 9), (0, 0)], "edge")
    )
    assert (frame.region(Box(500, 500, 10, 10), (4, 4)) == picture[-1, -1]).all()
    assert frame.region(Box(-1e6, -1e6, 3e6, 3e6), (4, 4)).shape == (4, 4, 3)


def test_an_empty_box_and_a_wrong_array_are_refused():
    with pytest.raises(ValueError, match="must have an area"):
        Frame.from_rgb(scene()).region(Box(0, 0, 0, 5), (4, 4))
    with pytest.raises(ValueError, match="uint8 RGB"):
        Frame.from_rgb(scene()[..., 0])


def test_frames_stay_valid_after_the_file_is_closed(tmp_path):
    clip = write_clip(tmp_path / "clip.mp4", frames=40)
    kept = list(Decoding(Source(clip)))
    assert np.array_equal([frame.rgb() for frame in kept], decoded(clip))


def test_the_mean_is_exact_past_sixteen_bits():
    pictures = np.random.default_rng(0).integers(200, 256, (1001, 4, 6, 3), np.uint8)
    mean = FrameMean()
    for picture in pictures:
        mean.add(Frame.from_rgb(picture))
    assert mean.count == 1001
    assert np.array_equal(mean.result(), np.rint(pictures.mean(axis=0)))


@pytest.mark.parametrize("bits", [8, 10, 16])
def test_the_mean_of_white_frames_does_not_overflow(bits):
    planes = [
        np.full((2, 2), value, np.uint8 if bits == 8 else np.uint16) for value in (2**bits - 1, *[2**bits // 2] * 2)
    ]
    frame, mean = Frame(planes, FrameLayout(2, 2, colour=Colour(full_range=True, bits=bits))), FrameMean()
    for _ in range(600):
        mean.add(frame)
    assert (mean.result() == 255).all()


def test_the_mean_takes_frames_of_different_kinds():
    frame, mean = planar(Orientation.clockwise(90)), FrameMean()
    for each in (frame, frame, Frame.from_rgb(np.zeros_like(frame.rgb()))):
        mean.add(each)
    assert np.abs(mean.result() - frame.rgb() * (2 / 3)).max() <= 1.5
