"""Ingest: list the raw videos, hash and look at the new ones, and split them by subject."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial

from padflow.core.files import write_if_changed
from padflow.core.keys import key_of, owned_name
from padflow.core.progress import report_progress
from padflow.core.project import INVENTORY_PAGE, SPLITS, SPLITS_COPY, THUMBNAILS, Project
from padflow.core.records import FAILED, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.datasets import Listing, list_videos
from padflow.datasets.listing.names import some
from padflow.datasets.protocols import assign
from padflow.datasets.protocols.draws import is_readable
from padflow.media.faces import detector_id, load_detector
from padflow.media.glance import glance
from padflow.media.pictures import jpeg_bytes
from padflow.media.probe import probe_with_frame
from padflow.report.inventory import Inventory, Look
from padflow.sharing.forgotten import Forgotten
from padflow.sharing.received import assign_as_sent, locate
from padflow.store import tables
from padflow.store.ledger import Result
from padflow.tasks import costs
from padflow.tasks.settling import still_being_written
from padflow.tasks.stage import Job, Publication, Steps, Workbench, require_a_survivor

HASHING_THREADS = 4


def ingest(work: Workbench) -> Steps[Publication]:
    project, settings = work.project, work.settings
    listing = list_raw_videos(work)
    copying = still_being_written(work, listing.videos) if work.wait_for_copies else []
    videos, notices = _hashed(work, _as_last_seen(work, listing.videos, copying)), listing.notices
    forgotten = Forgotten(project)
    if renamed := [video.path for video in videos if video in forgotten]:
        videos = [video for video in videos if video not in forgotten]
        notices.append(f"Left out, for having the bytes of a forgotten subject's video: {some(renamed)}.")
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
            looks[video.video_id] = Look(next(iter(receipt.files)), receipt.facts["has_face"])
    require_a_survivor(videos)

    previous = _previous_splits(project)
    assignment = (
        assign_as_sent(project, videos) if settings.received else assign(videos, settings, previous, project.root)
    )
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


def _previous_splits(project: Project) -> bytes:
    """The user may edit the table. If it is lost or damaged, the manifest's copy stands in."""
    contents = [(project / path).read_bytes() for path in (SPLITS, SPLITS_COPY) if (project / path).exists()]
    return max(contents, key=is_readable, default=b"")


def _as_last_seen(work: Workbench, videos: Sequence[Video], copying: Sequence[Video]) -> Sequence[Video]:
    """Without the new videos among `copying`. One that is being replaced keeps its old digest, and so its results."""
    if not copying:
        return videos
    manifest = work.project / tables.RAW_VIDEOS
    before = {v.video_id: v.digest for v in tables.read_videos(manifest) if v.digest} if manifest.exists() else {}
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
    seen = glance(source, first, load_detector(detector, project.root))
    write_if_changed(project / thumbnail, jpeg_bytes(seen.thumbnail))
    return [Result({"probe": asdict(facts), "has_face": seen.has_face}, [thumbnail])]
