"""The pairs of stills that `robust` learns from."""

import numpy as np
import pytest

from padflow.core.records import Box
from padflow.media.faces import load_detector
from padflow.settings.simulator import PrintSettings, ReplaySettings
from padflow.variants.synthetic_stills import PairGenerator, Portrait
from tests.features.scenes import face_box, scene
from tests.pins import assert_pinned

PORTRAIT = Portrait(scene(("collins", 150, 80, 70), size=(300, 220)), face_box(150, 80, 70))
GENERATOR = PairGenerator(ReplaySettings(), PrintSettings())


@pytest.fixture(scope="module")
def pairs():
    return [GENERATOR.pair(PORTRAIT, seed) for seed in range(40)]


def test_size_and_place_say_nothing_of_the_class(pairs):
    for live, attack, *_ in pairs:
        assert (live.image.shape, live.face) == (attack.image.shape, attack.face)
        assert live.image.dtype == attack.image.dtype == np.uint8
        assert not np.array_equal(live.image, attack.image)
    assert len({pair.live.image.shape for pair in pairs}) > 25


def test_every_attack_has_a_frame_or_a_mark_and_each_occurs_alone(pairs):
    assert {(pair.framed, pair.marked) for pair in pairs} == {(True, True), (True, False), (False, True)}


def test_the_face_is_where_its_box_says(pairs):
    detector, found = load_detector("auto"), 0
    for image, box in (photo for pair in pairs[:15] for photo in pair[:2]):
        middle = np.add(box[:2], np.divide(box[2:], 2))
        found += any(np.linalg.norm(face.centre - middle) < 0.2 * box.height for face in detector.detect(image))
    assert found >= 24


def test_against_a_window_the_live_face_is_the_darker(monkeypatch):
    def level(image, box):
        x, y, width, height = map(int, box)
        return image[max(y, 0) : y + height, max(x, 0) : x + width].mean()

    for name, share in {"BACKLIT_SHARE": 1, "PLAIN_SHARE": 0, "PRINT_SHARE": 0}.items():
        monkeypatch.setattr(f"padflow.variants.synthetic_stills.{name}", share)
    darker = [level(*live) < level(*attack) for live, attack, *_ in (GENERATOR.pair(PORTRAIT, s) for s in range(15))]
    assert sum(darker) >= 11


@pytest.mark.parametrize(
    ("size", "face"), [((24, 24), (0, 0, 24, 24)), ((40, 300), (-10, 270, 50, 50)), ((700, 90), (660, -8, 30, 30))]
)
def test_a_face_that_fills_or_leaves_a_small_frame_is_no_error(size, face):
    portrait = Portrait(np.zeros((*size[::-1], 3), np.uint8), Box(*face))
    assert all(GENERATOR.pair(portrait, seed).attack.image.size for seed in range(12))


def test_pairs_are_pinned_to_the_staging_version(pairs):
    means = [round(float(photo.image.mean()), 1) for pair in pairs[:5] for photo in pair[:2]]
    assert_pinned("staging", means, {1: [134.6, 86.5, 127.1, 151.1, 131.2, 147.5, 125.8, 84.6, 201.1, 118.4]}, abs=1)
