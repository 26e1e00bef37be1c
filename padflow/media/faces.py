"""The face detector: YuNet, from the yuface package, the model hub or an ONNX file."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Protocol

from padflow.core.errors import PadflowError
from padflow.core.hub import hub_download
from padflow.core.keys import digest_of
from padflow.core.records import Box, Image

AUTO, YUFACE, HUB = "auto", "yuface", "hub"
HUB_REPOSITORY = "opencv/face_detection_yunet"
HUB_FILE = "face_detection_yunet_2023mar.onnx"
HUB_DIGEST = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Face:
    box: Box
    confidence: float = math.nan
    landmarks: tuple[Point, ...] = ()
    """the person's right eye, left eye, nose, and the right and left corners of the mouth. YuNet draws the eyes
    nearly level even where the face leans, so their slope is no measure of roll."""

    @property
    def eyes(self) -> tuple[Point, Point] | None:
        return (self.landmarks[0], self.landmarks[1]) if self.landmarks else None

    @property
    def size(self) -> float:
        return max(self.box.width, self.box.height)

    @property
    def centre(self) -> Point:
        return self.box.x + self.box.width / 2, self.box.y + self.box.height / 2

    @property
    def eye_distance_px(self) -> float:
        return math.dist(*self.eyes) if self.eyes else math.nan

    def mapped(self, scale: float, dx: float, dy: float) -> Face:
        """This face with each point scaled, then shifted."""

        def moved(point: Point) -> Point:
            return point[0] * scale + dx, point[1] * scale + dy

        x, y, width, height = self.box
        return Face(
            Box(*moved((x, y)), width * scale, height * scale), self.confidence, tuple(map(moved, self.landmarks))
        )


class FaceDetector(Protocol):
    def detect(self, rgb: Image) -> list[Face]:
        """The faces in a picture, most confident first. Time and memory grow with its area: shrink it first."""


def resolve_detector(choice: str) -> str:
    """`auto` is yuface where that is installed, and the hub elsewhere."""
    if choice != AUTO:
        return choice
    return YUFACE if find_spec(YUFACE) else HUB


def anchor_detector(choice: str, project_root: Path | None) -> str:
    """Resolve the choice to a form that does not depend on the working folder."""
    if choice in (AUTO, YUFACE, HUB):
        return resolve_detector(choice)
    return str(((project_root or Path()) / Path(choice).expanduser()).absolute())


def detector_id(choice: str, project_root: Path | None = None) -> str:
    """The detector's identity for cache keys: a version or a file's digest. It loads and downloads nothing."""
    choice = _available(anchor_detector(choice, project_root))
    if choice == YUFACE:
        return f"yuface {version(YUFACE)}"
    return f"onnx {HUB_DIGEST if choice == HUB else digest_of(Path(choice))}"


@cache
def load_detector(choice: str, project_root: Path | None = None) -> FaceDetector:
    """Load the detector once per process. Threads may share it, and their calls then run one at a time."""
    from padflow.media.yunet import Yuface, YunetFile

    choice = _available(anchor_detector(choice, project_root))
    if choice == YUFACE:
        return Yuface()
    return YunetFile(hub_file() if choice == HUB else Path(choice))


def _available(choice: str) -> str:
    if choice == YUFACE and not find_spec(YUFACE):
        raise PadflowError(
            "features.detector is yuface, which is not installed. It exists for Python up to 3.11 on x86-64 Linux "
            f"and Windows. Install it, or set features.detector to hub or to the path of {HUB_FILE}."
        )
    if choice not in (YUFACE, HUB) and not Path(choice).is_file():
        raise PadflowError(
            f"features.detector: there is no file {choice}. Write auto, yuface, hub or the path of {HUB_FILE}."
        )
    return choice


def hub_file() -> Path:
    advice = (
        f"Get {HUB_FILE} from https://huggingface.co/{HUB_REPOSITORY} on any machine, "
        "and set features.detector to its path."
    )
    try:
        path = hub_download(HUB_REPOSITORY, HUB_FILE)
    except Exception as error:  # the hub's errors share no base class with those of its HTTP client
        raise PadflowError(f"The face detector could not be downloaded ({type(error).__name__}). {advice}") from error
    if digest_of(path) != HUB_DIGEST:
        raise PadflowError(f"{path} is not the face detector that padflow was built for. {advice}")
    return path
