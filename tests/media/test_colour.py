from itertools import product

import av
import cv2
import numpy as np
import pytest

from padflow.core.records import Box, Source
from padflow.media.decode import Decoding
from padflow.media.frames import FrameMean
from tests.clips import av_frames, decoded, psnr, write_clip, write_stream

BARS = [np.multiply(bar, level) for level in (255, 191) for bar in product((0, 1), repeat=3)]
COLOURS = np.array([[grey] * 3 for grey in range(256)] + BARS)
WEIGHTS = {1: (0.2126, 0.0722), 2: (0.299, 0.114), 5: (0.299, 0.114), 6: (0.299, 0.114), 9: (0.2627, 0.0593)}


def patches(path, signal, *, matrix, full=False, bits=8, transfer=2):
    """A lossless clip of 2x2 patches, by the equations of the standards. `signal` is R'G'B' in 0..1."""
    red, blue = WEIGHTS[matrix]
    luma = signal @ [red, 1 - red - blue, blue]
    differences = [(signal[:, 2] - luma) / (2 - 2 * blue), (signal[:, 0] - luma) / (2 - 2 * red)]
    step, top = 2 ** (bits - 8), 2**bits - 1
    planes = [luma * top if full else (16 + 219 * luma) * step]
    planes += [128 * step + difference * (top if full else 224 * step) for difference in differences]
    frame = av.VideoFrame(2 * len(signal), 16, "yuv420p" if bits == 8 else "yuv420p10le")
    for target, values in zip(frame.planes, planes, strict=True):
        samples = np.frombuffer(target, np.uint8 if bits == 8 else np.uint16).reshape(target.height, -1)
        samples[:, : target.width] = np.rint(values).clip(0, top).repeat(target.width // len(signal))
    frame.colorspace, frame.color_range, frame.color_trc = matrix, 1 + full, transfer
    return write_stream(path, [frame] * 2, options={"qp": "0"})


@pytest.mark.parametrize(("matrix", "full", "bits"), list(product(WEIGHTS, (False, True), (8, 10))))
def test_a_grey_ramp_and_colour_bars_come_back_within_two_levels(tmp_path, matrix, full, bits):
    clip = patches(tmp_path / "bars.mp4", COLOURS / 255, matrix=matrix, full=full, bits=bits)
    mean = FrameMean()
    for frame in Decoding(Source(clip)):
        mean.add(frame)
    region = frame.region(Box(0, 0, frame.width, frame.height), (frame.width, frame.height))
    for picture in (frame.rgb(), mean.result(), region):
        colours = picture[8, ::2].astype(int)
        assert np.abs(colours - COLOURS).max() <= 2
        assert np.ptp(colours[:256], axis=1).max() <= (bits > 8), "grey stays grey"
        assert colours[[0, 255], 0].tolist() == [0, 255]


def test_the_encoder_keeps_colours_within_two_levels(tmp_path):
    picture = COLOURS.astype(np.uint8)[None].repeat(16, 0).repeat(2, 1)
    (back,) = decoded(write_clip(tmp_path / "bars.mp4", [picture], crf=0))
    assert np.abs(back.astype(int) - picture).max() <= 2


def test_copies_of_copies_do_not_darken(tmp_path):
    colours = np.random.default_rng(0).integers(30, 226, (32, 32, 3), np.uint8)
    picture = original = colours.repeat(2, 0).repeat(2, 1)
    for _ in range(4):
        (picture,) = decoded(write_clip(tmp_path / "copy.mp4", [picture], crf=0))
    assert np.abs((picture.astype(int) - original).mean(axis=(0, 1))).max() < 0.2


@pytest.mark.parametrize(("transfer", "grey_card", "white"), [(18, 0.38, 0.75), (16, 0.38, 0.58)])
def test_hdr_reference_levels_land_where_sdr_has_them(tmp_path, transfer, grey_card, white):
    """BT.2408's signal levels for 26 and 203 nits, in HLG and in PQ."""
    signal = np.array([0, grey_card, white, 1, *np.linspace(0, 1, 60)])[:, None].repeat(3, 1)
    picture = decoded(patches(tmp_path / "hdr.mp4", signal, matrix=9, bits=10, transfer=transfer))[0]
    levels = picture[8, ::2].astype(int)
    assert levels[:3, 1] == pytest.approx([0, 255 * (26 / 203) ** (1 / 2.4), 226], abs=2)
    assert levels[3, 1] >= 245
    assert np.diff(levels[4:, 1]).min() >= 0
    assert np.ptp(levels, axis=1).max() <= 1


def test_hdr_primaries_are_converted(tmp_path):
    colour = np.array([150, 105, 80])
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    light = (to_bt2020 @ (colour / 255) ** 2.4 * 203 / 10_000) ** 0.1593017578125
    signal = ((0.8359375 + 18.8515625 * light) / (1 + 18.6875 * light)) ** 78.84375
    picture = decoded(patches(tmp_path / "pq.mp4", np.tile(signal, (8, 1)), matrix=9, bits=10, transfer=16))[0]
    assert picture[8, 8] == pytest.approx(colour, abs=2)


@pytest.mark.parametrize(
    ("codec", "pixel_format"),
    [
        *[("ffv1", name) for name in ("yuv422p", "yuv411p", "yuv410p", "yuv440p", "yuva420p", "yuv444p16le", "bgr0")],
        *[("rawvideo", name) for name in ("bgr24", "yuyv422", "nv12")],
        ("mjpeg", "yuvj420p"),
    ],
)
def test_other_pixel_formats_give_the_same_colour(tmp_path, codec, pixel_format):
    picture = np.full((32, 48, 3), (200, 120, 60), np.uint8)
    clip = write_stream(tmp_path / "flat.avi", av_frames([picture], pixel_format), codec=codec)
    assert np.abs(decoded(clip)[0].astype(int) - picture).max() <= 3


@pytest.mark.parametrize("name", ["pyfeat_pexels.mp4", "liveportrait_s18.mp4", "fer_woman2.mp4", "intel_book.mkv"])
def test_real_frames_are_close_to_opencvs(shared, name):
    path = shared / "data/faces" / name
    theirs = cv2.VideoCapture(str(path)).read()[1][..., ::-1]
    assert psnr(next(iter(Decoding(Source(path)))).rgb(), theirs) > 48
