"""The two forms of YuNet: its makers' package, and its ONNX file in OpenCV."""

import ctypes
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

from padflow.core.errors import PadflowError
from padflow.core.records import Box, Image
from padflow.media.faces import HUB_FILE, Face

MIN_CONFIDENCE = 0.5

_lock = threading.Lock()  # both forms keep state between calls


class Yuface:
    def __init__(self) -> None:
        # The public `yuface.detect` only filters this one's rows, and warns about pictures over 960 px.
        binding = import_module("yuface.yuface")
        self._detect = _without_leak(str(binding.__file__)) if sys.platform == "linux" else binding.detect
        self._openmp = ThreadpoolController().select(user_api="openmp")

    def detect(self, rgb: Image) -> list[Face]:
        with _lock, self._openmp.limit(limits=1):  # OpenMP keeps its limit per calling thread, so set it each time
            rows = self._detect(_bgr(rgb))
        faces = []
        # Rows are int16, whatever the package's docs say: per cent, box, five landmarks and one unset value.
        for percent, *truncated in rows[:, :15].tolist():
            numbers = [value + 0.5 for value in truncated]
            if percent >= 100 * MIN_CONFIDENCE:
                faces.append(_face(numbers, percent / 100))
        return faces


class YunetFile:
    def __init__(self, path: Path) -> None:
        level = cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)  # OpenCV 5 warns of its own defaults
        try:
            self._network = cv2.FaceDetectorYN.create(str(path), "", (32, 32), MIN_CONFIDENCE)
            self.detect(np.zeros((32, 32, 3), np.uint8))
        except cv2.error as error:
            raise PadflowError(f"features.detector: {path} is not a YuNet model. Use {HUB_FILE}.") from error
        finally:
            cv2.utils.logging.setLogLevel(level)

    def detect(self, rgb: Image) -> list[Face]:
        with _lock:
            self._network.setInputSize((rgb.shape[1], rgb.shape[0]))
            rows = self._network.detect(_bgr(rgb))[1]
        return [_face(numbers, confidence) for *numbers, confidence in ([] if rows is None else rows.tolist())]


def _face(numbers: list[float], confidence: float) -> Face:
    """From a box and five points."""
    return Face(Box(*numbers[:4]), confidence, tuple(zip(numbers[4::2], numbers[5::2], strict=True)))


def _bgr(rgb: Image) -> Image:
    """A contiguous copy. yuface ignores strides, and finds nothing in a view of a larger picture."""
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)


def _without_leak(binding: str) -> Callable[[Image], Image]:
    """yuface's binding never frees its 36 kB of results. This calls the function behind it, with one buffer for all."""
    facedetect_cnn = ctypes.CDLL(binding)["_Z14facedetect_cnnPhS_iii"]
    facedetect_cnn.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_int] * 3
    results = np.zeros(0x20000, np.uint8)  # a count, then the rows; the binding allows 0x9000
    count, rows = results[:4].view(np.int32), results[4:-28].view(np.int16).reshape(-1, 16)

    def detect(bgr: Image) -> Image:
        facedetect_cnn(results.ctypes.data, bgr.ctypes.data, bgr.shape[1], bgr.shape[0], bgr.strides[0])
        return rows[: count[0]].copy()

    return detect
