import math

import numpy as np
import pytest

from padflow.core.records import Box
from padflow.features import Clip
from padflow.features.faces import LANDMARK_COLUMNS, TEMPLATE
from tests.clips import psnr
from tests.features.scenes import frames_of, rows_of, scene
from tests.pins import assert_pinned


def face(detector, x=240, face_px=100, roll=0, **faces):
    (row,) = rows_of(
        "faces", frames_of([scene(("hopper", x, 135, face_px), roll=roll)]), detector=detector, faces=faces
    )
    return row


@pytest.mark.parametrize(("x", "face_px", "roll"), [(120, 70, 0), (300, 150, 0), (240, 100, 25), (240, 100, -20)])
def test_a_face_gives_the_same_crop_wherever_it_is_and_however_it_leans(detector_choice, x, face_px, roll):
    upright, moved = face(detector_choice, margin=0), face(detector_choice, x, face_px, roll, margin=0)
    assert moved["roll_degrees"] - upright["roll_degrees"] == pytest.approx(roll, abs=5)
    assert moved["side"] / upright["side"] == pytest.approx(face_px / 100, rel=0.08)
    assert psnr(moved["pixels"], upright["pixels"]) > 16


@pytest.mark.parametrize(("size", "margin"), [(112, 0), (256, 0.5)])
def test_the_landmarks_lie_on_the_template(detector_choice, size, margin):
    row = face(detector_choice, size=size, margin=margin)
    landmarks = np.array([row[name] for name in LANDMARK_COLUMNS]).view(complex)
    assert row["pixels"].shape == (size, size, 3)
    assert np.abs(landmarks - (TEMPLATE / (1 + 2 * margin) + 0.5 + 0.5j) * size).max() < 0.06 * size


def test_one_frame_in_so_many_is_kept(detector_choice):
    frames = frames_of([scene(("collins", 240, 135, 100))] * 9)
    assert [row["frame"] for row in rows_of("faces", frames, detector=detector_choice, faces={"every": 4})] == [0, 4, 8]


def test_a_supplied_box_with_no_landmarks_still_gives_a_crop(detector_choice):
    (row,) = rows_of("faces", frames_of([scene()]), Clip(0, {0: Box(200, 80, 80, 100)}), detector=detector_choice)
    assert math.isnan(row["nose_x"])
    assert (row["centre_x"], row["pixels"].mean()) == pytest.approx((240, 110), abs=1)


def test_a_padded_patch_is_black_outside_the_frame_and_the_other_kind_stays_inside(detector_choice):
    frame = scene(("collins", 60, 135, 80))
    inside, padded = (
        rows_of(f"patches@4-48x64{kind}", frames_of([frame]), detector=detector_choice)[0]["pixels"]
        for kind in ("", "-padded")
    )
    assert inside.shape == padded.shape == (64, 48, 3)
    assert (padded[:, :10].max(), inside[0].min()) == (0, 110)


def test_the_pictures_are_pinned(detector_choice):
    def colour(name):
        (row,) = rows_of(name, frames_of([scene(("collins", 240, 135, 100))]), detector=detector_choice)
        return row["pixels"].mean(axis=(0, 1)).tolist()

    assert_pinned("faces", colour("faces"), {1: [157.2, 136.1, 113.1]}, abs=1.5)
    assert_pinned("patches", colour("patches"), {1: [129.6, 121.2, 112.8]}, abs=1.5)
