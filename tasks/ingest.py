"""Ingest: list the raw videos, hash and look at the new ones, and split them by subject."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial

from padflow.core.errors import PadflowError
from padflow.core.files import write_if_changed
from padflow.core.keys import key_of, owned_name
from padflow.core.progress import report_progress
from padflow.core.project import INVENTORY_PAGE, SPLITS, THUMBNAILS, Project
from padflow.core.records import FAILED, Source, Video
from padflow.core.versions import ALGORITHMS
from padflow.datasets import list_videos
from padflow.datasets.protocols import assign
from padflow.media.faces import detector_id, load_detector
from padflow.media.glance import glance
from padflow.media.pictures import jpeg_bytes
from padflow.media.probe import probe
from padflow.report.inventory import Inventory, Look
from padflow.store import tables
from padflow.store.ledger import Result
from padflow.tasks import costs
from padflow.tasks.stage import Job, Publication, Steps, Workbench

HASHING_THREADS = 4
MOST_NAMED = 20


def ingest(work: Workbench) -> Steps[Publication]:
    project, settings = work.project, work.settings
    listing = list_videos(project, settings)
    videos = _hashed(work, listing.videos)
    versions = [ALGORITHMS["probe"], detector_id(settings.features.detector, project.root)]
    keys = {video.video_id: key_of(work.source_recipe(video), versions) for video in videos if video.usable}
    look_at = partial(_look_at, project, settings.features.detector)
    yield [
        Job(
            name=video.path,
            keys=[key],
            call=partial(look_at, work.source(video), f"{THUMBNAILS}/{owned_name(video.digest, key)}.jpg"),
            seconds=0.05,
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
    if not any(video.usable for video in videos):
        raise PadflowError("Every video failed:" + "".join(f"\n  {v.path}: {v.reason}" for v in videos[:MOST_NAMED]))

    assignment = assign(videos, settings, (project / SPLITS).read_bytes() if (project / SPLITS).exists() else b"")
    cost = costs.of_raw_videos(assignment.videos, settings) + costs.of_training(settings, len(assignment.folds))
    notices = [*listing.notices, *assignment.notices]
    inventory = Inventory(assignment.videos, looks, notices)
    published = {
        INVENTORY_PAGE: inventory.page(cost=cost.describe(workers=1)).encode(),
        SPLITS: assignment.table,
        tables.FOLDS: tables.folds_bytes(assignment.folds),
        tables.RAW_VIDEOS: tables.videos_bytes(assignment.videos),
    }
    return Publication(published, [f"{inventory.summary()} See {INVENTORY_PAGE}.", *notices])


def _hashed(work: Workbench, videos: Sequence[Video]) -> list[Video]:
    def with_digest(video: Video) -> Video:
        try:
            return replace(video, digest=work.digests.of(work.source(video).path)) if video.usable else video
        except OSError as error:
            return replace(video, status=FAILED, reason=f"cannot be read: {error.strerror}")

    done = []
    with ThreadPoolExecutor(HASHING_THREADS) as threads:
        for video in threads.map(with_digest, videos):
            done.append(video)
            report_progress(len(done) / len(videos))
    return done


def _look_at(project: Project, detector: str, source: Source, thumbnail: str) -> list[Result]:
    facts = probe(source)
    seen = glance(source, load_detector(detector, project.root))
    write_if_changed(project / thumbnail, jpeg_bytes(seen.thumbnail))
    return [Result({"probe": asdict(facts), "has_face": seen.has_face}, [thumbnail])]
