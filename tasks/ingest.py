"""Ingest: list the raw videos, hash and look at the new ones, and split them by subject."""

import hashlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of, owned_name
from padflow.core.progress import report_progress
from padflow.core.project import INVENTORY_PAGE, SPLITS, SPLITS_COPY, THUMBNAILS, Project
from padflow.core.records import FAILED, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.datasets import Listing, list_videos
from padflow.datasets.listing.changes import former_names, require_few_removals
from padflow.datasets.listing.names import some
from padflow.datasets.protocols import assign, split_table
from padflow.datasets.protocols.split_table import SplitRow
from padflow.media.faces import detector_id, load_detector
from padflow.media.pictures import jpeg_bytes
from padflow.media.preview import preview
from padflow.media.video_info import probe_with_frame
from padflow.report.inventory import Inventory, StoredPreview
from padflow.sharing.forgotten import Forgotten
from padflow.sharing.received import assign_as_sent, locate
from padflow.store import tables
from padflow.store.ledger import Result
from padflow.store.parquet import DamagedFileError
from padflow.store.written import write_recorded
from padflow.tasks import costs
from padflow.tasks.settling import still_being_written
from padflow.tasks.stage import Job, Publication, Steps, Workbench, require_a_survivor

HASHING_THREADS = 4


def ingest(work: Workbench) -> Steps[Publication]:
    project, settings = work.project, work.settings
    listing = list_raw_videos(work)
    copying = still_being_written(work, listing.videos) if work.wait_for_copies else []
    videos, notices = _hashed(work, _as_last_seen(work, listing.videos, copying)), listing.notices
    forgotten, before = Forgotten(project), _last_ingested(project)
    forgotten.recognise_datasets(videos)
    if left_out := [video for video in videos if video in forgotten]:
        videos = [video for video in videos if video not in forgotten]
        notices.append(f"Videos of forgotten subjects under another name, left out: {len(left_out)}.")
        for video in left_out:
            work.digests.discard(work.source(video).path)  # the record of digests has their paths
    renamed = former_names(before, videos)
    if not work.accept_removals:
        require_few_removals([v for v in before if v not in forgotten], videos, settings.datasets, renamed)
    previous = [] if settings.received else _previous_splits(project, renamed, forgotten)
    if copying:
        notices.append(f"Still being copied, and left for the next run: {some([video.path for video in copying])}.")
    versions = [ALGORITHMS["probe"], detector_id(settings.features.detector, project.root)]
    keys = {video.video_id: key_of(work.source_recipe(video), versions) for video in videos if video.usable}
    look_at = partial(_look_at, project, settings.features.detector)
    yield [
        Job(
            name=video.path,
            keys=[key],
            call=partial(look_at, work.source(video), f"{THUMBNAILS}/{owned_name(video.digest, key)}.jpg"),
            seconds=costs.of_probing(work.source(video).path),
            video=video,
        )
        for video in videos
        if (key := keys.get(video.video_id)) and key not in work.ledger
    ]

    looks = {}
    for index, video in enumerate(videos):
        if video.usable and (receipt := work.ledger[keys[video.video_id]]).error:
            videos[index] = replace(video, status=FAILED, reason=receipt.error)
        elif video.usable:
            videos[index] = replace(video, **receipt.facts["probe"])
            looks[video.video_id] = StoredPreview(next(iter(receipt.files)), receipt.facts["has_face"])
    require_a_survivor(videos)

    if settings.received:
        assignment = assign_as_sent(project, videos)
    else:
        assignment = assign(videos, settings, previous[0], previous[1], project.root)
        notices += _lost_splits(project, assignment.table)
    cost = costs.of_raw_videos(assignment.videos, settings)
    cost += costs.of_training(assignment.videos, project, settings, len(assignment.folds))
    notices += assignment.notices
    inventory = Inventory(assignment.videos, looks, notices)
    published = {
        INVENTORY_PAGE: inventory.page(cost=cost.describe(workers=1)).encode(),
        SPLITS: assignment.table,
        SPLITS_COPY: assignment.table,
        tables.FOLDS: tables.folds_bytes(assignment.folds),
        tables.RAW_VIDEOS: tables.videos_bytes(assignment.videos),
    }
    return Publication(published, [f"{inventory.summary()} See {INVENTORY_PAGE}.", *notices], final=not copying)


def list_raw_videos(work: Workbench) -> Listing:
    project, settings, forgotten = work.project, work.settings, Forgotten(work.project)
    listing = locate(project, settings, work.digests) if settings.received else list_videos(project, settings)
    videos = [video for video in listing.videos if video not in forgotten]
    if left_out := len(listing.videos) - len(videos):
        return Listing(videos, [*listing.notices, f"Videos of forgotten subjects, left out: {left_out}."])
    return listing


def _last_ingested(project: Project) -> list[Video]:
    with suppress(DamagedFileError):
        return tables.read_videos(project / tables.RAW_VIDEOS)
    return []


def _previous_splits(project: Project, renamed: Mapping[str, str], forgotten: Forgotten) -> list[list[SplitRow]]:
    """The table that the user may have edited, and the manifest's copy of it, which stands in if it is lost."""
    table, copy = ((project / p).read_bytes() if (project / p).exists() else b"" for p in (SPLITS, SPLITS_COPY))
    published = []
    with suppress(PadflowError):
        published = split_table.read_rows(copy)
    typed = split_table.read_rows(table) if table else published
    return [split_table.without(split_table.renamed(own, renamed), forgotten.has_subject) for own in (typed, published)]


def _lost_splits(project: Project, table: bytes) -> list[str]:
    """A clone has neither table until it pulls them, and a dataset that grew in steps is then drawn another way."""
    lock = project / "dvc.lock"
    if any((project / path).exists() for path in (SPLITS, SPLITS_COPY)) or not lock.exists():
        return []
    recorded = lock.read_text("utf-8")
    if SPLITS not in recorded or hashlib.md5(table, usedforsecurity=False).hexdigest() in recorded:
        return []
    return [
        f"{SPLITS} was absent, and the new splits differ from those that dvc.lock records. To keep those, give the "
        f"commands `git restore dvc.lock` and `dvc pull --force {SPLITS}`, and run again."
    ]


def _as_last_seen(work: Workbench, videos: Sequence[Video], copying: Sequence[Video]) -> Sequence[Video]:
    """Without the new videos among `copying`. One that is being replaced keeps its old digest, and so its results."""
    if not copying:
        return videos
    before = {video.video_id: video.digest for video in _last_ingested(work.project) if video.digest}
    waiting = {video.video_id for video in copying}
    return [
        replace(video, digest=before[video.video_id]) if video.video_id in waiting else video
        for video in videos
        if video.video_id not in waiting or video.video_id in before
    ]


def _hashed(work: Workbench, videos: Sequence[Video]) -> list[Video]:
    def with_digest(video: Video) -> Video:
        if video.digest or not video.usable:
            return video
        try:
            boxes = video.boxes and work.digests.of(work.dataset_root(video.dataset) / video.boxes)
            return replace(video, digest=work.digests.of(work.source(video).path), boxes_digest=boxes)
        except OSError as error:
            return replace(video, status=FAILED, reason=f"cannot be read: {error.strerror}")

    done = []
    with ThreadPoolExecutor(HASHING_THREADS) as threads:
        for video in threads.map(with_digest, videos):
            done.append(video)
            report_progress(len(done) / len(videos))
    return done


def _look_at(project: Project, detector: str, source: Source, thumbnail: str) -> list[Result]:
    facts, first = probe_with_frame(source)
    seen = preview(source, first, load_detector(detector, project.root))
    write_recorded(project, thumbnail, jpeg_bytes(seen.thumbnail))
    return [Result({"probe": asdict(facts), "has_face": seen.has_face}, [thumbnail])]
