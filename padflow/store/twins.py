"""Twins: subjects that are listed apart but must be taken for one person, and so belong in one split."""

from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, Protocol

from padflow.core.records import NO_CONTENT
from padflow.core.spelling import person
from padflow.settings import Settings

SAME_BYTES, SAME_NAME = "the same bytes", "the same subject's name"


class Listed(Protocol):
    """A `Video`, or a row of `store.videos`."""

    @property
    def video_id(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def dataset(self) -> str: ...
    @property
    def subject(self) -> str: ...
    @property
    def digest(self) -> str: ...


class Twins(NamedTuple):
    videos: list[Listed]
    """of two subjects or more"""
    share: str
    """what they have in common"""


def named_datasets(settings: Settings) -> set[str]:
    """Those in which a name means a person. Each research set numbers its own people from 1."""
    return {name for name, own in settings.datasets.items() if own.kind == "folder" and own.subjects == "given"}


def find_twins(raw_videos: Iterable[Listed], named: Collection[str]) -> Iterator[Twins]:
    groups: dict[tuple[str, str], list[Listed]] = {}
    people: dict[str, str] = {}
    for video in raw_videos:
        if video.digest not in NO_CONTENT:
            groups.setdefault((SAME_BYTES, video.digest), []).append(video)
        if video.dataset in named:
            who = people.get(video.subject) or people.setdefault(video.subject, person(video.subject))
            groups.setdefault((SAME_NAME, who), []).append(video)
    for (share, _), videos in groups.items():
        if len({(video.dataset, video.subject) for video in videos}) > 1:
            yield Twins(videos, share)
