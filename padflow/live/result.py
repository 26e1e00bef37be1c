"""What `Detector`, `score` and `serve` say of a file."""

from dataclasses import dataclass

from padflow.core.records import Box


@dataclass(frozen=True)
class ScoredFace:
    """One person in a picture or a video."""

    box: Box
    """x, y, width and height in the pixels of the picture as a viewer shows it"""
    score: float
    verdict: str
    main: bool
    """whether the file's score is this person's"""
    time_seconds: float
    """when the person was first seen in a video, which is the moment of `box`"""


@dataclass(frozen=True)
class Scored:
    """The verdict on one picture or video."""

    score: float | None
    """the main person's mean, from 0 to 1; None if there is nobody"""
    verdict: str
    faces: tuple[ScoredFace, ...] = ()
    """everyone in it, the main person first"""
    reason: str = ""
    """why the verdict is `attack`"""
    from_seconds: float | None = None
    to_seconds: float | None = None
    """the part of the video that the reason is about"""
    rotation: int = 0
    """degrees clockwise by which the file was turned, to make its face upright"""
    remark: str = ""
    """why there is no score, or what is wrong with a file that has one"""
