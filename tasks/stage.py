"""What a stage is.

A stage is a generator. It yields lists of jobs for the results that its ledger lacks, finds their receipts in the
ledger when it resumes, and returns the tables to publish. It writes nothing itself, so `padflow status` can step
through it too, and Prefect starts only when a stage yields a job.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

from padflow.core.errors import PadflowError, first_lines
from padflow.core.keys import digest_of
from padflow.core.project import Project
from padflow.core.records import FAILED, RAW, UNUSED, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.settings import Settings
from padflow.store.digests import Digests
from padflow.store.ledger import Ledger, Result

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Job:
    """Work that gives one or more results. It writes its files with `padflow.core.files.atomic`."""

    name: str
    """what the user is told that it is about: a video's path or a model's name"""
    keys: Sequence[str]
    call: Callable[[], Sequence[Result]]
    """gives a result per key; a `partial` of a module's function, so that it can go to another process"""
    seconds: float = 1.0
    """a rough cost on one core, which weighs the progress bar and lengthens the time-out"""
    video: Video | None = None
    """the video that it reads; the results are dropped if that file is no longer the one that was ingested"""
    per_video: bool = True
    """True: it runs in a worker process, beside others, and if it fails its results carry the error.
    False: it runs alone in the main process, with every core and the GPU, and if it fails the run stops."""


@dataclass(frozen=True)
class Publication:
    """How a stage ends."""

    tables: Mapping[str, bytes] = field(default_factory=dict)
    """content by path relative to the project"""
    notices: Sequence[str] = ()
    """sentences for the user"""
    final: bool = True
    """False if the stage left something for the next run"""


Steps: TypeAlias = Generator[Sequence[Job], None, T]


@dataclass(frozen=True)
class Workbench:
    """What a stage works with."""

    project: Project
    settings: Settings
    stage: str
    digests: Digests
    wait_for_copies: bool = False
    """whether ingest leaves videos that are still being written for the next run"""
    accept_removals: bool = False
    """whether ingest goes on although much of a dataset has gone"""

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.project, self.stage, self.digests)

    def dataset_root(self, dataset: str) -> Path:
        return self.project / self.settings.datasets[dataset].path

    def source(self, video: Video) -> Source:
        if video.variant != RAW:
            return Source(self.project / video.path)
        return Source(self.dataset_root(video.dataset) / video.path, self.settings.ingest.max_seconds, video.rotation)

    def source_recipe(self, video: Video) -> list[object]:
        """All that decides a video's decoded frames, for a key."""
        max_seconds = self.settings.ingest.max_seconds if video.variant == RAW else None
        return [video.digest, max_seconds, video.rotation, ALGORITHMS["decode"]]

    def is_as_ingested(self, video: Video, *, read_again: bool = False) -> bool:
        """Whether the video's file still has the bytes that its row describes."""
        try:
            return (digest_of if read_again else self.digests.of)(self.source(video).path) == video.digest
        except OSError:
            return False


def require_a_survivor(videos: Sequence[Video]) -> None:
    """Stop before anything is published or pruned if no video is left."""
    if not videos:
        raise PadflowError("No video is left: each one is still being copied, or is of a forgotten subject.")
    if all(video.status in (FAILED, UNUSED) for video in videos):
        raise PadflowError("\n".join(first_lines("Every video failed:", [f"{v.path}: {v.reason}" for v in videos])))
