import math

import numpy as np
import pytest

from padflow.core.records import Box, Source
from padflow.features import Clip, load_feature
from padflow.media.decode import Decoding
from padflow.media.faces import HUB_FILE
from padflow.media.frames import Frame
from padflow.settings import Settings
from tests.features.scenes import face_box, frames_of, rows_of, scene
from tests.pins import assert_pinned

STILL = scene(("collins", 140, 135, 100))
RIGHT = face_box(140, 135, 100)


@pytest.fixture
def crops(detector_choice):
    return lambda images, boxes=None: rows_of("crops", frames_of(images), Clip(0, boxes), detector=detector_choice)


def centre(row):
    return row["x"] + row["size"] / 2, row["y"] + row["size"] / 2


def test_a_row_says_where_its_pixels_came_from(crops):
    images = [scene()] * 3 + [scene(("collins", 140 + 3 * i, 135, 100)) for i in range(12)]
    rows = crops(images)
    assert [(row["frame"], row["time_seconds"]) for row in rows] == [(i, i / 25) for i in range(3, 15)]
    for row in rows:
        square = Box(row["x"], row["y"], row["size"], row["size"])
        assert np.array_equal(row["pixels"], Frame.from_rgb(images[row["frame"]]).region(square, (64, 64)))


def test_right_boxes_are_used_and_their_gaps_filled(crops):
    rows = crops([STILL] * 30, {i: RIGHT for i in range(30) if not 5 <= i < 20})
    assert [row["box_source"] == "supplied" for row in rows] == [not 5 <= i < 20 for i in range(30)]
    assert (centre(rows[1]), rows[1]["size"]) == ((140, 135), 160)
    assert all(row["eye_distance_px"] == pytest.approx(38, abs=5) for row in rows)


@pytest.mark.parametrize(
    "box",
    [
        Box(0, 0, 0, 0),
        Box(0.2, 0.3, 0.17, 0.37),
        Box(*[math.nan] * 4),
        Box(5000, 0, 80, 100),
        Box(-1e9, -1e9, 2e9 + 9, 2e9 + 9),
        face_box(350, 135, 100),
        face_box(70, 67, 50),
        face_box(140, 135, 30),
    ],
)
def test_wrong_boxes_give_way_to_the_detector(crops, box):
    np.testing.assert_equal(crops([STILL] * 18, dict.fromkeys(range(18), box)), crops([STILL] * 18))


def test_boxes_that_go_wrong_are_dropped_at_once(crops):
    rows = crops([STILL] * 20, {i: RIGHT if i < 7 else face_box(350, 135, 100) for i in range(20)})
    assert [row["box_source"] == "supplied" for row in rows] == [i < 7 for i in range(20)]
    assert all(math.dist(centre(row), (140, 135)) < 10 for row in rows)


def test_boxes_choose_the_person(crops):
    rows = crops([scene(("collins", 140, 135, 100), ("hopper", 370, 135, 60))] * 12, {0: face_box(370, 135, 60)})
    assert [math.dist(centre(row), (370, 135)) < 10 for row in rows] == [True] * 12


def test_boxes_stand_where_the_detector_finds_nothing(crops):
    hidden = STILL.copy()
    hidden[90:190, 95:185] = 30
    assert not crops([hidden])
    rows = crops([hidden] * 20, dict.fromkeys(range(20), RIGHT))
    assert [row["box_source"] for row in rows] == ["supplied"] * 20
    assert math.isnan(rows[0]["eye_distance_px"])


def test_a_wrong_box_on_empty_frames_does_not_keep_the_face_out(crops):
    rows = crops([scene()] * 10 + [STILL] * 30, dict.fromkeys(range(40), face_box(350, 135, 100)))
    assert math.dist(centre(rows[-1]), (140, 135)) < 10


def test_the_recipe_covers_the_boxes_but_not_the_seed():
    recipe = load_feature("crops", Settings()).recipe
    assert recipe(Clip(0)) == recipe(Clip(1)) != recipe(Clip(0, {0: RIGHT})) != recipe(Clip(0, {1: RIGHT}))


def test_pinned_output(crops, detector_choice):
    rows = crops(scene(("collins", 140 + 2 * i, 135, 100)) for i in range(30))
    assert_pinned("crops", [row["frame"] for row in rows if row["box_source"] == "detector"], {2: [0, 12, 24]})
    last = rows[-1]
    pins = {2: [121.8, 63.2, 143.6, 128.7] if detector_choice == "yuface" else [116.9, 60.5, 150.2, 128.6]}
    assert_pinned("crops", [last["x"], last["y"], last["size"], last["pixels"].mean()], pins, abs=2)


@pytest.mark.parametrize(
    ("clip", "frames"),
    [
        ("grid_lbax4n.mpg", range(75)),
        ("pose_signer.mp4", range(58)),
        ("intel_book.mkv", range(109)),
        ("pyfeat_face_noface.mov", range(72)),  # of 169
        ("noface_caminandes.mp4", []),
        ("pexels_3201742.mp4", range(9, 433)),  # a hand hides her at first, while others show at the frame's edge
    ],
)
@pytest.mark.parametrize("onnx", [False, True])
def test_real_clips_have_a_row_while_the_face_is_there(shared, detector_choice, clip, frames, onnx):
    choice = str(shared / "models" / HUB_FILE) if onnx else detector_choice
    rows = rows_of("crops", Decoding(Source(shared / "data" / "faces" / clip)), detector=choice)
    assert [row["frame"] for row in rows] == list(frames)


@pytest.mark.parametrize("unlit_gain", [0, 0.03, 0.12])
@pytest.mark.parametrize("first_is_lit", [True, False])
def test_frames_between_a_lamps_pulses_have_no_crop(detector_choice, unlit_gain, first_is_lit):
    lit = scene(("collins", 240, 135, 100))
    unlit = (lit * unlit_gain).astype(np.uint8)
    images = [lit if index % 2 != first_is_lit else unlit for index in range(30)]
    frames = {row["frame"] for row in rows_of("crops", frames_of(images), detector=detector_choice)}
    assert frames - {0} == set(range(1 + first_is_lit, 30, 2))  # a dim first frame has nothing to be compared with


def test_a_light_that_stays_low_gives_crops_again(detector_choice):
    lit = scene(("collins", 240, 135, 100))
    images = [lit] * 5 + [lit // 6] * 20
    assert rows_of("crops", frames_of(images), detector=detector_choice)[-1]["frame"] == 24
