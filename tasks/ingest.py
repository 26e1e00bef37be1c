"""Ingest: list the raw videos, hash and probe the new ones, and split them by subject."""

from dataclasses import asdict, replace
from functools import partial

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import SPLITS
from padflow.core.records import FAILED, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.datasets import list_videos
from padflow.datasets.protocols import assign
from padflow.media.probe import probe
from padflow.store import tables
from padflow.store.ledger import Result
from padflow.tasks.stage import Job, Publication, Steps, Workbench


def ingest(work: Workbench) -> Steps[Publication]:
    listing = list_videos(work.project, work.settings)
    videos = [_hashed(work, video) for video in listing.videos]
    keys = {v.video_id: key_of(work.source_recipe(v), ALGORITHMS["probe"]) for v in videos if v.usable}
    yield [
        Job(name=video.path, keys=[key], call=partial(_probe, work.source(video)), seconds=0.05)
        for video in videos
        if (key := keys.get(video.video_id)) and key not in work.ledger
    ]
    videos = [_probed(work, video, keys[video.video_id]) if video.usable else video for video in videos]
    if not any(video.usable for video in videos):
        raise PadflowError("Every video failed.\n" + "\n".join(f"  {v.path}: {v.reason}" for v in videos[:20]))
    previous = work.project / SPLITS
    assignment = assign(videos, work.settings, previous.read_bytes() if previous.exists() else b"")
    published = {
        SPLITS: assignment.table,
        tables.FOLDS: tables.folds_bytes(assignment.folds),
        tables.RAW_VIDEOS: tables.videos_bytes(assignment.videos),
    }
    return Publication(published, [*listing.notices, *assignment.notices])


def _hashed(work: Workbench, video: Video) -> Video:
    if not video.usable:
        return video
    try:
        return replace(video, digest=work.digests.of(work.source(video).path))
    except OSError as error:
        return replace(video, status=FAILED, reason=f"cannot be read: {error.strerror}")


def _probe(source: Source) -> list[Result]:
    return [Result(asdict(probe(source)))]


def _probed(work: Workbench, video: Video, key: str) -> Video:
    receipt = work.ledger[key]
    return replace(video, status=FAILED, reason=receipt.error) if receipt.error else replace(video, **receipt.facts)
