"""The records that pass between stages."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeAlias

from padflow.core.keys import key_of

if TYPE_CHECKING:
    from numpy.typing import NDArray

Image: TypeAlias = "NDArray[Any]"
"""Upright uint8 RGB, (height, width, 3): the one pixel convention at every boundary."""

File: TypeAlias = Path | bytes
"""A media file on disk, or its content."""

BONA_FIDE: Final = "bona_fide"
ATTACK: Final = "attack"
LABELS: Final = (BONA_FIDE, ATTACK)
SPLIT_NAMES: Final = ("train", "dev", "test")

RAW: Final = "raw"
SHAM: Final = "sham"
BITRATE: Final = "bitrate"

OK: Final = "ok"
TRUNCATED: Final = "truncated"  # the file breaks off; the frames that decoded are used
NO_FACE: Final = "no_face"
FAILED: Final = "failed"
ERROR: Final = "error"  # the verdict on a file that `score` could not read
UNUSED: Final = "unused"  # in no fold of any protocol, so nothing is computed from it
STATUSES: Final = (OK, TRUNCATED, NO_FACE, FAILED, UNUSED)
USABLE: Final = (OK, TRUNCATED)

NO_CONTENT: Final = frozenset({"", hashlib.sha256().hexdigest()})
"""The digests of a missing file and of an empty one, which identify no video."""

SAMPLE_SUBJECT_PREFIX: Final = "padflow-sample-"


class Box(NamedTuple):
    """A rectangle in the pixels of the frame as displayed."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Source:
    """What to decode: a video, a still or a folder of frames."""

    path: Path
    max_seconds: float | None = None
    rotation: int | None = None
    """Degrees clockwise that make the stored picture upright, in place of the file's own tag."""
    size: tuple[int, int] | None = None
    """The main size as displayed, if it is known. That saves the decoder a look at the clip's middle."""
    content: bytes | None = field(default=None, repr=False)
    """The bytes of a file that exists only in memory. `path` is then not read."""

    @staticmethod
    def of(file: File, max_seconds: float | None = None) -> Source:
        return Source(Path(), max_seconds, content=file) if isinstance(file, bytes) else Source(file, max_seconds)

    @property
    def file(self) -> File:
        return self.path if self.content is None else self.content


@dataclass(frozen=True, slots=True, kw_only=True)
class Video:
    """A row of `store.videos`: a raw video or a variant. docs/store.md explains each column."""

    video_id: str
    path: str
    dataset: str
    subject: str
    label: str
    attack_type: str = ""
    variant: str = RAW
    parent_id: str | None = None
    split: str = ""
    width: int = 0
    height: int = 0
    frames: int = 0
    bitrate_kbps: float = 0.0
    status: str = OK
    reason: str = ""
    seconds: float = 0.0
    fps: float = 0.0
    codec: str = ""
    size_bytes: int = 0
    digest: str = ""
    head_frames: int = 0
    target_kbps: int | None = None
    drawn: str = ""
    rotation: int | None = None
    boxes: str = ""
    boxes_digest: str = ""
    boxes_flip: str = ""
    limit_seconds: float | None = None
    extra: Mapping[str, str] = field(default_factory=dict)
    """The dataset's or the user's own columns."""

    def __post_init__(self) -> None:
        for name, allowed in (("label", LABELS), ("status", STATUSES), ("split", ("", *SPLIT_NAMES))):
            if getattr(self, name) not in allowed:
                raise ValueError(f"{self.path}: {name} is {getattr(self, name)!r}, not one of {allowed}")

    @property
    def usable(self) -> bool:
        return self.status in USABLE

    @property
    def is_still(self) -> bool:
        return self.frames == 1

    @property
    def raw_id(self) -> str:
        """The id of the raw video that this is, or comes from. A variant's id is its parent's plus `-<tag>`."""
        return self.video_id.partition("-")[0]


def raw_video_id(dataset: str, path: str) -> str:
    """The id of the raw video at `path`, relative to its dataset's folder. It is safe as a file name."""
    return key_of(dataset, path)[:12]


def display_name(raw_path: str, video_id: str) -> str:
    """A video as the user knows it. A variant is its raw video's path with its tag, such as `a.mp4 (replay0)`."""
    return raw_path + (f" ({tag})" if (tag := video_id.partition("-")[2]) else "")


@dataclass(frozen=True)
class Fold:
    """One experiment of a protocol: the split of each raw video that takes part. Variants follow their source."""

    protocol: str
    name: str
    splits: Mapping[str, str]
    """video_id -> train, dev or test"""

    def members(self, split: str) -> list[str]:
        return [video_id for video_id, place in self.splits.items() if place == split]
