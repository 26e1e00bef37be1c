import gc
import sys
import tracemalloc
from pathlib import Path

import cv2
import numpy as np
import pytest

import padflow
from padflow.core.errors import PadflowError
from padflow.core.records import Source
from padflow.live.watcher import Watcher
from padflow.media.decode import Decoding
from padflow.models.serving.decisions import Sliding, WholeVideo
from tests.live.projects import grey_is_attack, in_grey, person
from tests.projects import call


def pushed(watcher, pictures, **boxes):
    return [decision for picture in pictures for decision in watcher.push(picture, **boxes)]


@pytest.mark.parametrize("turn", [46, 47, 60])
def test_the_alert_comes_once_within_45_frames_even_at_a_low_threshold(turn):
    pictures = person(0, 140)
    decisions = pushed(Watcher(grey_is_attack(threshold=0.1)), [*pictures[:turn], *in_grey(pictures[turn:])])
    (alert,) = [decision for decision in decisions if decision.alert]
    assert turn < alert.frame <= turn + 45
    assert {decision.track for decision in decisions} == {0}


def test_the_alert_does_not_flicker():
    scores = iter([1, 0, 1, 0, 1, 1, 0, 1, 1, 1, 0])
    watcher = Watcher(grey_is_attack(scheme=Sliding(stride=1, votes=1), predict=lambda window: next(scores)))
    decisions = pushed(watcher, person(0, 11))
    assert "".join(decision.verdict[0] for decision in decisions) == "bababbabbba"
    assert "".join(decision.state[0] for decision in decisions) == "baaaaaaaaba"
    assert [decision.frame for decision in decisions if decision.alert] == [2, 11]


def test_two_people_get_their_own_verdicts():
    pictures = map(np.hstack, zip(person(0, 50), in_grey(person(1, 50)), strict=True))
    decisions = pushed(Watcher(grey_is_attack()), pictures)
    assert len({decision.track for decision in decisions}) == 2
    seen = sorted((decision.box.x > 280, decision.frame, decision.verdict) for decision in decisions)
    assert seen == [(False, 31, "bona_fide"), (False, 46, "bona_fide"), (True, 31, "attack"), (True, 46, "attack")]


def test_each_of_the_group_keeps_a_track(shared):
    watcher, tracks = Watcher(grey_is_attack()), {}
    for frame in Decoding(Source(shared / "data/faces/pexels_5199621_group.mp4")):
        for decision in watcher.push_frame(frame):
            tracks.setdefault(decision.track, []).append(decision)
    assert len(tracks) == 5
    for decisions in tracks.values():
        assert len(decisions) >= 12
        steps = np.diff([decision.box[:2] for decision in decisions], axis=0)
        assert np.abs(steps).max() < decisions[0].box.width  # one of them leans in and out


def test_a_hosts_head_box_is_the_crop():
    windows, box = [], (80.0, 30.0, 160.0, 160.0)
    watcher = Watcher(grey_is_attack(predict=lambda window: windows.append(window) or 1))
    (decision,) = pushed(watcher, person(0, 31), heads=np.array([box]))
    assert decision.box == pytest.approx(box)
    expected = cv2.resize(person(0, 1)[0][30:190, 80:240], (64, 64), interpolation=cv2.INTER_AREA)
    assert np.abs(windows[0][0].astype(int) - expected).mean() < 2
    with pytest.raises(ValueError, match="a list of"):
        watcher.push(person(0, 1)[0], box)


def test_the_host_may_reuse_its_buffer():
    scorer = grey_is_attack("summary@first", scheme=WholeVideo())
    watcher, buffer = Watcher(scorer), person(0, 1)[0].copy()
    watcher.push(buffer)
    buffer[:] = in_grey([buffer])[0]
    watcher.push(buffer)
    assert [decision.verdict for decision in watcher.finish()] == ["bona_fide"]


def test_live_votes_do_not_outlast_a_long_absence():
    blank = [np.zeros((240, 320, 3), np.uint8)] * 70
    decisions = pushed(Watcher(grey_is_attack()), [*person(0, 31), *blank, *person(0, 45)])
    assert [decision.track for decision in decisions] == [0, 1]


def test_a_summary_model_decides_on_each_clip_that_has_a_face():
    watcher = Watcher(grey_is_attack("summary", scheme=WholeVideo()), clip_seconds=0.4)
    blank = [np.zeros((240, 320, 3), np.uint8)] * 10
    decisions = pushed(watcher, [*person(0, 10), *in_grey(person(0, 10)), *blank, *person(1, 15)]) + watcher.finish()
    expected = [(10, "bona_fide"), (20, "attack"), (40, "bona_fide"), (45, "bona_fide")]
    assert [(decision.frame, decision.verdict) for decision in decisions] == expected


def test_a_broken_network_is_an_error_and_no_verdict():
    with pytest.raises(PadflowError, match="no probability"):
        pushed(Watcher(grey_is_attack(predict=lambda window: float("nan"))), person(0, 1))


def test_memory_stays_flat_while_people_come_and_go():
    small = [[cv2.resize(picture, (96, 72)) for picture in person(n, 40)] for n in (0, 1)]
    watcher, sizes, tracks = Watcher(grey_is_attack()), [], set()
    visit = [np.hstack([one, other]) for one, other in zip(*small, strict=True)]
    alone = [np.hstack([one, np.zeros_like(one)]) for one in small[0]] * 2
    tracemalloc.start()
    try:
        for _ in range(5):
            tracks |= {decision.track for decision in pushed(watcher, visit + visit + alone)}
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert len(tracks) > 4
    assert sizes[-1] - sizes[1] < 30_000  # under three crops


def test_the_class_opens_a_bundle_and_the_example_runs(bundle, clip):
    assert [decision.frame for decision in pushed(padflow.Watcher(bundle), person(0, 50))] == [31, 46]
    example = Path(__file__).parents[2] / "examples" / "beside_another_consumer.py"
    assert "frame 76: track 0 is " in call(sys.executable, example, bundle, clip).stdout


@pytest.mark.parametrize("shrink", [1, 3])
def test_a_replay_elsewhere_in_the_frame_is_alerted_within_45_frames(shrink):
    def staged(picture, x):
        stage = np.zeros((240, 1280, 3), np.uint8)
        stage[: picture.shape[0], x : x + picture.shape[1]] = picture
        return stage

    replay = (cv2.resize(picture, None, fx=1 / shrink, fy=1 / shrink) for picture in in_grey(person(1, 45)))
    pictures = [*(staged(picture, 0) for picture in person(0, 31)), *(staged(picture, 800) for picture in replay)]
    decisions = pushed(Watcher(grey_is_attack()), pictures)
    assert [(decision.track, decision.alert) for decision in decisions] == [(0, False), (1, True)]
