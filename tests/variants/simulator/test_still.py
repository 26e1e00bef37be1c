"""What must hold over many draws. Stills are the cheap way to see it."""

from dataclasses import asdict

import cv2
import numpy as np
import pytest

from padflow.core.records import Box
from padflow.media.faces import load_detector
from padflow.settings.simulator import CameraEffects, PrintEffects, PrintSettings, ReplayEffects, ReplaySettings
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.planes import Planes
from padflow.variants.simulator.renderer import Renderer
from padflow.variants.simulator.still import simulate_still
from padflow.variants.simulator.subject import Subject
from tests.clips import scene
from tests.pins import assert_pinned
from tests.variants.simulator.benches import FACE, grey, luma, portrait

KINDS = [ReplaySettings(), PrintSettings()]
SWITCHES = [(ReplaySettings, name) for name in ReplayEffects.model_fields] + [
    (PrintSettings, name) for name in PrintEffects.model_fields if name not in CameraEffects.model_fields
]


def only(*names):
    return ReplaySettings(effects={name: name in names for name in ReplayEffects.model_fields})


def face_of(still):
    x, y, width, height = still.face
    return cv2.getRectSubPix(still.image, (int(0.7 * width), int(0.7 * height)), (x + width / 2, y + height / 2))


@pytest.fixture(scope="module")
def pairs():
    image = portrait()
    return [
        [simulate_still(image, seed, KINDS[0], sham=sham, face=FACE) for sham in (False, True)] for seed in range(60)
    ]


def test_a_replay_and_its_sham_share_the_camera_and_the_place_of_the_face(pairs):
    for replay, sham in pairs:
        assert replay.face == sham.face
        assert sham.drawn.items() < replay.drawn.items()


def test_the_brightness_of_the_face_does_not_give_the_class_away(pairs):
    replays, shams = np.array([[luma(face_of(still)).mean() for still in pair] for pair in pairs]).T
    assert 0.4 < (replays[:, None] > shams).mean() < 0.6
    assert shams.std() > 15


def test_draws_cover_the_scenes_the_devices_steep_roll_and_small_and_large_faces(pairs):
    drawn = [replay.drawn for replay, _ in pairs]
    assert {d["scene"] for d in drawn} == {"fill", "desk", "hand"}
    assert {d["device"] for d in drawn} == set(ReplaySettings().devices)
    assert max(abs(d["roll_degrees"]) for d in drawn) > 20
    assert max(d["face_px"] for d in drawn) > 1.6 * min(d["face_px"] for d in drawn)


def test_the_face_is_found_where_it_is_said_to_be(pairs):
    def found(still):
        middle = np.add(still.face[:2], np.divide(still.face[2:], 2))
        faces = load_detector("auto").detect(still.image)
        return any(np.hypot(*(face.centre - middle)) < 0.3 * still.face.width for face in faces)

    assert np.mean([found(still) for pair in pairs for still in pair]) >= 0.95


@pytest.mark.parametrize("face", [FACE, Box(5, 5, 60, 70), Box(40, 5, 170, 180), None])
def test_no_pose_or_shake_shows_a_border(face):
    for seed in range(25):
        image = simulate_still(grey(256, 192), seed, only("pose", "distance", "shake"), sham=True, face=face).image
        assert np.ptp(image) <= 2


@pytest.mark.parametrize("face", [Box(150, 100, 100, 110), Box(30, 40, 100, 110), Box(280, 180, 100, 110)])
def test_a_sham_never_mirrors_a_second_face(face):
    image = grey(400, 300, 60)
    cv2.rectangle(image, face, (255, 255, 255), cv2.FILLED)
    for seed in range(25):
        sham = simulate_still(image, seed, only("pose", "distance", "shake"), sham=True, face=face).image
        assert cv2.connectedComponents(np.uint8(sham[..., 1] > 160))[0] == 2


@pytest.mark.parametrize(("kind", "effect"), SWITCHES)
def test_an_effect_switched_off_changes_the_picture_and_no_other_draw(kind, effect):
    def values(settings, seed):
        params = draw(settings, seed)
        return {"device": params.device, "scene": params.scene, **asdict(params.camera), **asdict(params.medium)}

    def changed(settings, seed):
        return {key for key, value in values(kind(), seed).items() if values(settings, seed)[key] != value}

    names = type(kind().effects).model_fields
    off, others_off = kind(effects={effect: False}), kind(effects={name: name == effect for name in names})
    for seed in range(3):
        assert changed(off, seed).isdisjoint(changed(others_off, seed))

    def filmed(settings, seed):
        frames = (Planes.of(scene(128, 96, index)) for index in range(2))
        camera = Renderer(draw(settings, seed), Subject.at(scene(128, 96), Box(40, 20, 50, 56)))
        return [camera.render(frame, index / 30).luma for index, frame in enumerate(frames)]

    assert any(not np.array_equal(filmed(kind(), seed), filmed(off, seed)) for seed in range(40))


@pytest.mark.parametrize("settings", KINDS)
@pytest.mark.parametrize("size", [(1, 1), (3, 2), (17, 301), (161, 121), (400, 9)])
def test_any_size_is_kept(settings, size):
    for seed in range(12):
        for sham in (False, True):
            assert simulate_still(scene(*size), seed, settings, sham=sham).image.shape == (*size[::-1], 3)


def test_a_large_picture_is_shrunk_first_with_its_face():
    still = simulate_still(portrait(), 0, only(), sham=True, face=FACE, longest_px=128)
    assert still.image.shape == (96, 128, 3)
    assert still.face == pytest.approx(np.divide(FACE, 2))


def test_another_device_in_the_list_changes_only_the_clips_that_it_takes():
    more = ReplaySettings(own_devices={"kiosk": {"gamma": [1.5, 1.5]}}, devices=[*KINDS[0].devices, "kiosk"])
    draws = [(draw(KINDS[0], seed), draw(more, seed)) for seed in range(40)]
    assert all(new.medium.gamma == 1.5 if new.device == "kiosk" else new == old for old, new in draws)
    assert any(new.device == "kiosk" for _, new in draws)


PINNED = {
    (0, 0, False): [211.6, 208.6, 232.7, 219.7, 223.2, 225.4, 223.4, 171.8, 186.3, 160.0, 148.3, 156.4, 17.4],
    (0, 2, False): [115.5, 125.5, 133.8, 130.3, 140.7, 146.2, 95.9, 97.9, 108.6, 52.0, 57.3, 64.8, 12.4],
    (0, 4, False): [202.8, 201.1, 198.9, 195.6, 186.2, 178.0, 147.7, 148.3, 151.3, 147.6, 142.1, 143.0, 14.9],
    (0, 4, True): [221.3, 204.9, 182.3, 211.1, 193.9, 172.0, 163.5, 141.3, 131.6, 184.7, 173.9, 167.8, 13.7],
    (1, 1, False): [194.3, 182.9, 175.4, 142.5, 138.7, 169.1, 143.0, 140.7, 138.8, 129.8, 130.1, 144.6, 7.8],
}


@pytest.mark.parametrize(("kind", "seed", "sham"), PINNED)
def test_pinned_output(kind, seed, sham):
    image = simulate_still(portrait(), seed, KINDS[kind], sham=sham, face=FACE).image
    assert_pinned("simulator", list(fingerprint(image)), {3: PINNED[kind, seed, sham]}, abs=0.3)


def fingerprint(image):
    """The mean colour of each quarter, and the amount of fine detail."""
    quarters = cv2.resize(np.float32(image), (2, 2), interpolation=cv2.INTER_AREA)
    return [*quarters.ravel().tolist(), cv2.Laplacian(luma(image), -1).std()]
