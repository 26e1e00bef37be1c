import math
from itertools import permutations

import numpy as np
import pytest

from padflow.core.records import Source
from padflow.features.tracking import Tracker
from padflow.media.decode import Decoding
from tests.features.scenes import face_box, frames_of, scene


@pytest.fixture
def track(detector):
    def run(images, everyone=False):
        tracker = Tracker(detector, everyone=everyone)
        return [tracker.update(frame) for frame in frames_of(images)]

    return run


def is_on(heads, x, y, within=15):
    return len(heads) == 1 and math.dist(heads[0].face.centre, (x, y)) < within


def main_heads(frames):
    return [[(h.square, h.box_source, h.pixels.tobytes()) for h in heads if h.main] for heads in frames]


@pytest.mark.parametrize(
    ("size", "face_px", "roll"),
    [
        ((480, 270), 100, 25),
        ((480, 270), 100, -25),
        ((240, 240), 240, 0),
        ((200, 200), 260, 0),
        ((48, 48), 44, 0),
        ((320, 240), 18, 0),
        ((1920, 1080), 44, 0),
        ((2160, 3840), 80, 0),
    ],
)
@pytest.mark.parametrize("who", ["collins", "hopper"])
def test_finds_a_face_at_once_and_keeps_it(track, who, size, face_px, roll):
    x, y = size[0] / 2, size[1] / 2
    frames = track([scene((who, x, y, face_px), size=size, roll=roll)] * 20)
    assert all(is_on(heads, x, y, within=0.2 * face_px) for heads in frames)


@pytest.mark.parametrize("roll", [-25, -10, 0, 25])
def test_roll_is_measured_clockwise(track, roll):
    frames = track([scene(("hopper", 240, 135, 100), roll=roll)] * 2)
    assert [heads[0].roll_degrees for heads in frames] == pytest.approx([roll] * 2, abs=4)


@pytest.mark.parametrize("speed", [1, 6, 30])
def test_the_square_keeps_up(track, speed):
    places = [240 + abs((speed * i) % 240 - 120) for i in range(30)]
    for x, (head,) in zip(places, track(scene(("collins", x, 135, 80)) for x in places), strict=True):
        assert abs(head.square.x + head.square.width / 2 - x) < 0.1 * head.square.width


def test_the_square_follows_a_face_that_comes_closer(track):
    frames = track(scene(("collins", 240, 135, 50 + 2 * i)) for i in range(50))
    assert frames[-1][0].square.width == pytest.approx(1.6 * 148, rel=0.15)


def test_the_square_holds_still_in_noise(track):
    rng, still = np.random.default_rng(0), scene(("collins", 100, 100, 100), size=(200, 200))
    frames = track((still + rng.normal(0, 6, still.shape)).clip(0, 255).astype(np.uint8) for _ in range(50))
    squares = np.array([heads[0].square for heads in frames])
    assert np.abs(np.diff(squares, axis=0)).mean() < 0.1


def test_a_larger_newcomer_does_not_become_the_main_person(track):
    first, second = ("collins", 100, 135, 60), ("hopper", 330, 135, 130)
    assert all(is_on(heads, 100, 135) for heads in track([scene(first)] * 10 + [scene(first, second)] * 40))
    assert is_on(track([scene(first, second)])[0], 330, 135)


@pytest.mark.parametrize("other", ["hopper", "collins"])
@pytest.mark.parametrize("x", [230, 400])
def test_whoever_stays_does_not_inherit_the_track_not_even_a_twin(track, other, x):
    main, second = ("collins", 110, 135, 90), (other, x, 135, 80)
    frames = track([scene(main)] * 5 + [scene(second, main)] * 20 + [scene(second)] * 70 + [scene(second, main)] * 10)
    assert not any(frames[25:95])
    assert is_on(frames[-1], 110, 135)


def test_a_stranger_who_comes_later_is_not_the_main_person(track):
    frames = track([scene(("collins", 240, 135, 90))] * 10 + [scene()] * 35 + [scene(("hopper", 240, 135, 90))] * 20)
    assert not any(frames[10:])


@pytest.mark.parametrize("speed", [4, 12])
def test_someone_who_passes_in_front_does_not_carry_the_track_away(track, speed):
    images = [scene(("collins", 240, 135, 90), ("hopper", x, 135, 80)) for x in range(60, 430, speed)]
    frames = track(images)
    assert all(is_on(heads, 240, 135, within=30) for heads in frames if heads)
    assert is_on(frames[-1], 240, 135)


@pytest.mark.parametrize("speed", [6, 14])
def test_nor_does_a_real_look_alike_from_the_same_studio(track, shared, speed):
    names = ("bbaf2n", "lbax4n", "lrwp9a")
    clips = [[f.rgb()[::2, ::2] for f in Decoding(Source(shared / f"data/faces/grid_{n}.mpg"))] for n in names]
    for stays, passes in permutations(clips, 2):
        images = [np.pad(image, ((0, 0), (150, 150), (0, 0))) for image in stays]
        for i, x in enumerate(range(40, 410, speed), start=2):
            images[i][20:135, x : x + 70] = passes[i][20:135, 50:120]
        frames = track(images[:i])
        place = frames[0][0].face.centre
        assert all(is_on(heads, *place, within=35) for heads in frames if heads)
        assert frames[-1]


def test_a_short_occlusion_is_bridged_and_a_long_one_is_a_gap(track):
    clear = scene(("collins", 240, 135, 100))
    covered = clear.copy()
    covered[105:190, 205:280] = (190, 160, 140)
    frames = track([clear] * 10 + [covered] * 40 + [clear] * 10)
    assert [heads[0].box_source for heads in frames[10:22]] == ["bridged"] * 12
    assert math.isnan(frames[10][0].face.confidence)
    assert not any(frames[22:50])
    assert [head.track for head in frames[-5]] == [0]


def test_the_person_is_found_again_after_a_cut(track):
    frames = track([scene(("collins", 100, 100, 60))] * 10 + [scene(("collins", 340, 150, 130))] * 3)
    assert is_on(frames[10], 340, 150)


def test_a_face_seen_for_a_moment_does_not_keep_the_real_one_out(track):
    frames = track([scene(("hopper", 80, 80, 50))] + [scene(("collins", 300, 135, 100))] * 10)
    assert is_on(frames[-1], 300, 135)


def test_everyone_has_a_track_and_the_main_heads_are_the_same(track):
    images = [
        scene(*[("collins", 240, 135, 90)] * (not 70 <= i < 110), *[("hopper", 50 + 4 * i, 150, 70)] * (5 <= i < 95))
        for i in range(120)
    ]
    everyone = track(images, everyone=True)
    assert main_heads(everyone) == main_heads(track(images))
    assert [head.track for head in everyone[16]] == [0, 1]
    assert [head.track for head in everyone[90]] == [1]
    assert [head.track for head in everyone[-1]] == [0]


def test_a_track_ends_when_its_person_has_gone(detector):
    main, tracker = ("collins", 120, 135, 90), Tracker(detector, everyone=True)
    frames = frames_of([scene(main, ("hopper", 350, 135, 70))] * 10 + [scene(main)] * 60)
    tracks = [tracker.update(frame) and tracker.tracks for frame in frames]
    assert (tracks[-2], tracks[-1]) == ([0, 1], [0])


def test_a_hosts_boxes_keep_their_people_in_any_order(detector):
    tracker, people = Tracker(detector, everyone=True), [("collins", 120, 135, 90), ("hopper", 350, 135, 70)]
    for frame in frames_of([scene(*people)] * 20):
        people.reverse()
        heads = tracker.update(frame, [face_box(*person[1:]) for person in people])
        assert [(h.track, h.face.centre[0], h.box_source) for h in heads] == [
            (0, 120, "supplied"),
            (1, 350, "supplied"),
        ]


def test_each_person_of_the_real_group_keeps_a_track(detector, shared):
    alone, everyone, places = Tracker(detector), Tracker(detector, everyone=True), {}
    for frame in Decoding(Source(shared / "data" / "faces" / "pexels_5199621_group.mp4")):
        heads = everyone.update(frame)
        assert main_heads([heads]) == main_heads([alone.update(frame)]) != [[]]
        for head in heads:
            places.setdefault(head.track, []).append(head.face.centre)
    assert len(places) == 5
    for centres in places.values():
        assert len(centres) > 0.9 * frame.index
        assert np.abs(np.diff(centres, axis=0)).max() < 40  # neighbours are over 100 px apart
