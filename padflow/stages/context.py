"""What a stage works with, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar

from padflow.core.errors import PadflowError, first_lines
from padflow.core.keys import digest_of
from padflow.core.project import Project
from padflow.core.records import FAILED, UNUSED, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.settings import Settings
from padflow.stages.sources import has_bytes_of, seconds_used, source_of
from padflow.stages.table import Stage
from padflow.store.digests import Digests
from padflow.store.result_cache import Result, ResultCache

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Job:
    """Work that gives one or more results. It writes its files through `padflow.store.written`."""

    name: str
    """a video's path or a model's name, for the user"""
    keys: Sequence[str]
    call: Callable[[], Sequence[Result]]
    """gives a result per key; a `partial` of a module's function, so that it can go to another process"""
    seconds: float = 1.0
    """a rough cost on one core, which weighs the progress bar and lengthens the time-out"""
    videos: Sequence[Video] = ()
    """The video or the stills that it reads. Such a job runs in a worker process, and if it fails the others go on.
    Any other job runs alone in the main process, with every core and the GPU, and if it fails the run stops."""


@dataclass(frozen=True)
class StageOutput:
    tables: Mapping[str, bytes] = field(default_factory=dict)
    """content by path relative to the project"""
    notices: Sequence[str] = ()
    """sentences for the user"""
    needs_retry: bool = False
    """whether the stage left something for the next run"""
    pages: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    """files that only inform the user, so that a change in them alone does not make the stage stale"""


@dataclass(frozen=True, eq=False)
class StageContext:
    project: Project
    settings: Settings
    stage: Stage
    digests: Digests
    wait_for_copies: bool = False
    """whether ingest leaves videos that are still being written for the next run"""
    accept_removals: bool = False
    """whether ingest goes on although much of a dataset has gone"""
    retry: bool = True
    """if False, a transient failure, such as a crashed worker, counts as that video's result"""
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    @cached_property
    def cache(self) -> ResultCache:
        return ResultCache(self.project, self.stage.name, self.stage.outs, self.digests, retry=self.retry)

    def dataset_root(self, dataset: str) -> Path:
        return self.project / self.settings.datasets[dataset].path

    def source(self, video: Video) -> Source:
        return source_of(self.project, self.settings, video)

    def source_recipe(self, video: Video) -> list[object]:
        """The inputs that determine a video's decoded frames, for a cache key."""
        return [video.digest, seconds_used(self.settings, video), video.rotation, ALGORITHMS["decode"]]

    def is_as_ingested(self, video: Video, *, read_again: bool = False) -> bool:
        return has_bytes_of(self.source(video), video, digest_of if read_again else self.digests.of)

    def record(self, job: Job, results: Sequence[Result]) -> None:
        # To a decoder, a disk that fails looks like a corrupt file. So before a file is blamed, it is read once more.
        blamed = any(result.error and not result.retry for result in results)
        if not all(self.is_as_ingested(video, read_again=blamed) for video in job.videos):
            reason = "the file changed or could not be read after ingest. `padflow run` tries it again"
            results = [Result(error=reason, retry=True)] * len(job.keys)
        for key, result in zip(job.keys, results, strict=True):
            self.cache.record(key, result)


def once_per_stage(function: Callable[[StageContext], T]) -> Callable[[StageContext], T]:
    """Cache a value that several of a stage's steps need, such as its list of videos."""

    @wraps(function)
    def memoized(context: StageContext) -> T:
        if function not in context.memo:
            context.memo[function] = function(context)
        return context.memo[function]

    return memoized


def require_a_usable_video(videos: Sequence[Video]) -> None:
    """Stop before anything is published or pruned if no video is left."""
    if not videos:
        raise PadflowError("No video is left: each one is still being copied, or is of a forgotten subject.")
    if all(video.status in (FAILED, UNUSED) for video in videos):
        raise PadflowError("\n".join(first_lines("Every video failed:", [f"{v.path}: {v.reason}" for v in videos])))
