import tracemalloc

import numpy as np
import pytest

from padflow.models.serving.decisions import Sliding, WholeVideo, decide, video_score


def run(scheme, frames):
    """Each picture is its own frame index. Gives the decisions, and the windows that the network saw."""
    windows = []

    def predict(window):
        windows.append(window.ravel().tolist())
        return float(window[0, 0])

    return decide(scheme, predict, [(np.array([index]), index + 1) for index in frames]), windows


def test_a_decision_is_the_mean_of_three_predictions_15_frames_apart():
    assert run(Sliding(), range(70)) == ([(31, 15), (46, 30), (61, 45)], [[0], [15], [30], [45], [60]])


def test_a_window_holds_its_offsets():
    assert run(Sliding((0, 15)), range(46)) == ([(46, 15)], [[0, 15], [15, 30], [30, 45]])


def test_the_schedule_pauses_while_there_is_no_head():
    decisions, windows = run(Sliding(), [*range(2, 20), *range(30, 60)])
    assert windows == [[2], [17], [42], [57]]
    assert [decision.frame for decision in decisions] == [43, 58]


@pytest.mark.parametrize(
    ("offsets", "frames", "decision", "windows"),
    [
        ((0,), 30, (30, 7.5), [[0], [15]]),
        ((0,), 1, (1, 0), [[0]]),
        ((0, 15), 10, (10, 0), [[0, 9]]),
        ((0, 1, 2), 1, (1, 0), [[0, 0, 0]]),
    ],
)
def test_a_short_clip_or_a_still_gets_one_decision_from_what_it_has(offsets, frames, decision, windows):
    assert run(Sliding(offsets), range(frames)) == ([decision], windows)


@pytest.mark.parametrize("scheme", [Sliding(), WholeVideo()])
def test_no_picture_gives_no_score(scheme):
    assert run(scheme, []) == ([], [])
    assert np.isnan(video_score([]))


def test_a_whole_video_is_one_window():
    assert run(WholeVideo(), [4, 9, 11]) == ([(12, 4)], [[4, 9, 11]])


def test_the_caller_may_reuse_its_buffer():
    decider, buffer = Sliding((0, 1), votes=1).start(lambda window: float(window.sum())), np.array([1])
    decider.push(buffer, 1)
    buffer[0] = 10
    assert decider.push(buffer, 2) == (2, 11)


def test_memory_does_not_grow_with_the_stream():
    decider, crop = Sliding((0, 15)).start(lambda _: 0.5), np.zeros((64, 64, 3), np.uint8)
    tracemalloc.start()
    for frame in range(20_000):
        decider.push(crop, frame + 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 25 * crop.nbytes
