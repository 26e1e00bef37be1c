import math
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import psutil
import pytest

from padflow.core.errors import PadflowError
from padflow.features import Clip, load_feature
from padflow.media.faces import HUB_FILE, detector_id, load_detector
from padflow.settings import Settings
from tests.features.scenes import scene


@pytest.fixture(params=["installed", "onnx"])
def either(request):
    if request.param == "onnx":
        return load_detector(str(request.getfixturevalue("shared") / "models" / HUB_FILE))
    return request.getfixturevalue("detector")


def test_finds_the_face_and_its_eyes(either):
    (face,) = either.detect(scene(("collins", 150, 120, 100)))
    assert math.dist(face.centre, (150, 120)) < 8
    assert face.size == pytest.approx(100, rel=0.12)
    assert 0.8 < face.confidence <= 1
    assert face.eye_distance_px == pytest.approx(38, abs=5)


def test_a_view_gives_what_its_copy_gives(either):
    view = scene(("collins", 150, 120, 100))[10:, 40:300]
    assert either.detect(view) == either.detect(view.copy()) != []


def test_a_box_may_begin_outside_the_picture(either):
    (face,) = either.detect(scene(("collins", 100, 35, 100)))
    assert -25 < face.box.y < 5


@pytest.mark.parametrize("shape", [(1, 1), (2, 300), (64, 64)])
def test_a_blank_picture_has_no_face(either, shape):
    assert either.detect(np.zeros((*shape, 3), np.uint8)) == []


def test_the_recipe_names_a_file_by_its_bytes_and_finds_it_from_the_project(shared, tmp_path):
    shutil.copy(shared / "models" / HUB_FILE, tmp_path / "yunet.onnx")

    def recipe(choice):
        return load_feature("crops", Settings(features={"detector": choice}), tmp_path).recipe(Clip(0))

    assert recipe("yunet.onnx") == recipe("hub")
    (tmp_path / "yunet.onnx").write_bytes(b"another network")
    assert recipe("yunet.onnx") != recipe("hub")  # and it was not loaded


def test_a_missing_or_wrong_file_is_named(tmp_path):
    with pytest.raises(PadflowError, match=r"no file .*yunet\.onnx"):
        detector_id("yunet.onnx", tmp_path)
    (tmp_path / "yunet.onnx").write_text("<html>")
    with pytest.raises(PadflowError, match="not a YuNet model"):
        load_detector("yunet.onnx", tmp_path)


def test_a_hub_without_the_file_gives_the_way_out(tmp_path):
    class Refuses(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Refuses) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}"
        env = os.environ | {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path), "no_proxy": "127.0.0.1"}
        code = "from padflow.media.faces import load_detector; load_detector('hub')"
        done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
        hub.shutdown()
    assert "PadflowError: The face detector could not be downloaded" in done.stderr
    assert "set features.detector to its path" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_tracking_starts_no_thread_and_imports_nothing_heavy(detector_choice):
    code = f"""
import os, sys, cv2, numpy as np
from padflow.features.tracking import Tracker
from padflow.media.faces import load_detector
from padflow.media.frames import Frame
cv2.setNumThreads(1)  # OpenCV's own threads are the host's choice
tracker = Tracker(load_detector({detector_choice!r}))
before = len(os.listdir("/proc/self/task"))
tracker.update(Frame.from_rgb(np.zeros((400, 400, 3), np.uint8)))
heavy = {{"torch", "pyarrow", "pandas", "prefect", "scipy", "pydantic", "huggingface_hub"}} & set(sys.modules)
print(len(os.listdir("/proc/self/task")) - before, sorted(heavy))
"""
    env = os.environ | {"OMP_NUM_THREADS": "4"}
    assert subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == "0 []"


def test_the_detector_keeps_no_memory_between_frames(detector):
    """tracemalloc cannot see this: yuface's own binding loses 36 kB a call."""
    picture = scene(("collins", 32, 32, 36), size=(64, 64))
    assert detector.detect(picture)
    before = psutil.Process().memory_info().vms
    for _ in range(1500):
        detector.detect(picture)
    assert psutil.Process().memory_info().vms - before < 10e6
