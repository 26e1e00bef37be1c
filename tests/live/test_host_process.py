"""A library call leaves OpenCV as the host program set it up. The commands use one thread."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from skimage.data import astronaut

import padflow
from padflow.core.records import Source
from padflow.features.tracking import Tracker
from padflow.media.faces import HUB_FILE, load_detector
from padflow.media.frames import Frame
from padflow.settings.simulator import ReplaySettings
from padflow.variants.simulator.clips import simulate_clips
from padflow.variants.simulator.draws import draw
from padflow.variants.simulator.still import simulate_still
from tests.live.projects import person

HOST = (3, cv2.utils.logging.LOG_LEVEL_FATAL)

COMMAND = """
import cv2
from padflow.cli import main
cv2.setNumThreads(3)
try:
    main()
finally:
    print(cv2.getNumThreads())
"""


def opencv_state():
    return cv2.getNumThreads(), cv2.utils.logging.getLogLevel()


@pytest.fixture
def host():
    """What the host program has set. The detector is forgotten, so that the test loads it again."""
    threads, level = opencv_state()
    load_detector.cache_clear()
    cv2.setNumThreads(HOST[0])
    cv2.utils.logging.setLogLevel(HOST[1])
    yield opencv_state()
    cv2.setNumThreads(threads)
    cv2.utils.logging.setLogLevel(level)


@pytest.mark.parametrize("name", ["em", "summary-gru"])
def test_a_watcher_leaves_opencv_alone(bundle_of, host, name):
    watcher = padflow.Watcher(bundle_of(name))
    decisions = [decision for picture in person(0, 5) for decision in watcher.push(picture)]
    assert decisions + watcher.finish()
    assert opencv_state() == host


def test_tracking_with_the_onnx_detector_leaves_opencv_alone(shared, host):
    tracker = Tracker(load_detector(str(shared / "models" / HUB_FILE)))
    assert tracker.update(Frame.from_rgb(astronaut()))
    assert opencv_state() == host


def test_the_simulator_leaves_opencv_alone_and_does_not_depend_on_its_threads(clip, host, tmp_path):
    def simulated(out):
        simulate_clips(Source(clip, max_seconds=0.2), [(draw(ReplaySettings(), 1), out)], "auto")
        return simulate_still(astronaut(), 3, ReplaySettings()).image, out.read_bytes()

    several = simulated(tmp_path / "several.mp4")
    assert opencv_state() == host
    cv2.setNumThreads(1)
    np.testing.assert_equal(simulated(tmp_path / "one.mp4"), several)


@pytest.mark.parametrize("command", ["watch", "replay"])
def test_the_commands_use_one_thread(bundle_of, clip, command, tmp_path):
    arguments = {
        "watch": [bundle_of("em"), clip],
        "replay": [clip, "replay.jpg"],
    }[command]
    printed = subprocess.check_output([sys.executable, "-c", COMMAND, command, *arguments], cwd=tmp_path, text=True)
    assert printed.splitlines()[-1] == "1"
