"""The pairs of stills that `pretrained` and `robust` learn from."""

import numpy as np
import pytest

from padflow.core.records import Box
from padflow.media.faces import load_detector
from padflow.models.vit import cues
from padflow.models.vit.stills import labelled
from padflow.settings import VariantSettings
from padflow.variants.simulator.sampler import Sampler
from padflow.variants.synthetic_stills import ATTACK_TYPES, Attack, Material, PairGenerator, Portrait
from tests.features.scenes import face_box, scene
from tests.pins import assert_pinned

PORTRAIT = Portrait(scene(("collins", 150, 80, 70), size=(300, 220)), face_box(150, 80, 70))


def pair_of(portrait, seed):
    return PairGenerator(VariantSettings()).pair(portrait, Material([portrait]), seed)


def is_framed(pair):
    return pair.cover.min() == 0


@pytest.fixture(scope="module")
def pairs():
    return [pair_of(PORTRAIT, seed) for seed in range(40)]


def test_size_and_place_say_nothing_of_the_class(pairs):
    for live, attack, *_ in pairs:
        assert (live.image.shape, live.face) == (attack.image.shape, attack.face)
        assert live.image.dtype == attack.image.dtype == np.uint8
        assert not np.array_equal(live.image, attack.image)
    faces_across = [max(live.image.shape) / live.face.height for live, *_ in pairs]
    assert min(faces_across) < 1.3 < 6 < max(faces_across)


def test_every_attack_has_a_frame_or_a_mark_and_each_occurs_alone(pairs):
    assert {(is_framed(pair), pair.marked) for pair in pairs} == {(True, True), (True, False), (False, True)}
    assert {pair.attack_type for pair in pairs} == set(ATTACK_TYPES)
    assert all(is_framed(pair) == Attack.drawn(Sampler(seed, "attack")).framed for seed, pair in enumerate(pairs))


def test_the_face_is_where_its_box_says_and_on_the_instrument(pairs):
    detector, found = load_detector("auto"), 0
    for pair in pairs[:15]:
        box = pair.live.face
        x, y = middle = np.add(box[:2], np.divide(box[2:], 2))
        assert pair.cover[int(y + 0.18 * box.height), int(x + 0.2 * box.width)] > 200
        for image, _ in pair[:2]:
            found += any(np.linalg.norm(face.centre - middle) < 0.2 * box.height for face in detector.detect(image))
    assert found >= 22


def test_a_view_teaches_only_a_cue_that_it_shows(pairs):
    taught = set()
    for seed, pair in enumerate(pairs):
        live, attack = labelled(pair, seed).targets
        for live_view, attack_view in zip(live, attack, strict=True):
            if attack_view.all():
                assert live_view.all()
                assert not pair.marked
            else:
                assert live_view.nonzero()[0].tolist() == [cues.LIVE]
                taught.add((pair.attack_type, is_framed(pair), attack_view.argmax()))
    assert {cue for kind, _, cue in taught if kind == "mask"} == {cues.MASK}
    assert {(kind, cue) for kind, framed, cue in taught if not framed} == {
        ("replay", cues.SCREEN),
        ("print", cues.PAPER),
    }
    assert ("replay", True, cues.EDGE) in taught


@pytest.mark.parametrize(
    ("size", "face"), [((24, 24), (0, 0, 24, 24)), ((40, 300), (-10, 270, 50, 50)), ((700, 90), (660, -8, 30, 30))]
)
def test_a_face_that_fills_or_leaves_a_small_frame_is_no_error(size, face):
    portrait = Portrait(np.zeros((*size[::-1], 3), np.uint8), Box(*face))
    assert all(labelled(pair_of(portrait, seed), seed).pictures.size for seed in range(12))


def test_pairs_are_pinned_to_the_staging_version(pairs):
    means = [round(float(photo.image.mean()), 1) for pair in pairs[:5] for photo in pair[:2]]
    assert_pinned("staging", means, {2: [119.2, 133.6, 98.6, 108.8, 129.9, 134.7, 135.6, 124.3, 202.4, 147.1]}, abs=1)
