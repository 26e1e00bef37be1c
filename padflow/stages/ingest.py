"""Ingest: list the raw videos, hash and look at the new ones, and split them by subject."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from padflow.core.errors import PadflowError, some
from padflow.core.keys import key_of
from padflow.core.progress import report_progress
from padflow.core.project import INVENTORY_PAGE, SPLITS, SPLITS_COPY, THUMBNAILS, Project
from padflow.core.records import FAILED, Video
from padflow.core.versions import ALGORITHMS
from padflow.datasets import list_videos
from padflow.datasets.listing.changes import former_names, require_few_removals
from padflow.datasets.protocols import assign, split_table
from padflow.datasets.protocols.split_table import SplitRow
from padflow.media.faces import detector_id
from padflow.media.suffixes import STILL_SUFFIXES, suffix
from padflow.report.inventory import Inventory, StoredPreview
from padflow.sharing.forgotten import Forgotten
from padflow.sharing.received import assign_as_sent, locate
from padflow.stages import costs, probe
from padflow.stages.context import Job, StageContext, StageOutput, once_per_stage, require_a_usable_video
from padflow.stages.groups import Group, KeysOf, group_stills, split_failed_groups
from padflow.stages.incomplete_copies import still_being_written
from padflow.store import tables
from padflow.store.parquet import DamagedFileError

HASHING_THREADS = 4
PROBE = "probe"

SplitTables = tuple[list[SplitRow], list[SplitRow]]
"""the splits as the user may have edited them, and as padflow last wrote them"""


class HashedListing(NamedTuple):
    videos: list[Video]
    notices: list[str]
    splits: SplitTables
    has_incomplete_copies: bool


def plan(context: StageContext) -> list[Job]:
    jobs = []
    for group in (group for group in _groups(context) if group.keys[PROBE] not in context.cache):
        # A dataset's own boxes were drawn on the picture as it is.
        sources = [(context.source(video), not video.boxes) for video in group.videos]
        sheet = f"{THUMBNAILS}/{group.file_stem(group.videos[0].digest, PROBE)}.jpg"
        jobs.append(
            Job(
                name=group.title(group.videos[0].path),
                keys=[group.keys[PROBE]],
                call=partial(probe.probe_video, context.project, context.settings, sources, sheet),
                seconds=costs.of_probing([source.path for source, _ in sources]),
                videos=group.videos,
            )
        )
    return jobs


def output(context: StageContext) -> StageOutput:
    project, settings, listed = context.project, context.settings, listing(context)
    by_id, previews = {video.video_id: video for video in listed.videos}, {}
    for group in _groups(context):
        entry = context.cache[group.keys[PROBE]]
        for place, video in enumerate(group.videos):
            if entry.error:
                by_id[video.video_id] = replace(video, status=FAILED, reason=entry.error)
            else:
                by_id[video.video_id] = replace(
                    video, **dict(zip(probe.COLUMNS, entry.facts["rows"][place], strict=True))
                )
                previews[video.video_id] = StoredPreview(next(iter(entry.files)), entry.facts["has_face"][place], place)
    videos = list(by_id.values())
    require_a_usable_video(videos)

    if settings.received:
        assignment = assign_as_sent(project, videos)
    else:
        assignment = assign(videos, settings, *listed.splits, project.root)
    notices = [*listed.notices, *assignment.notices, *_lost_splits(project, assignment.table)]
    inventory = Inventory(assignment.videos, previews, notices, assignment.folds)

    def page() -> bytes:
        cost = costs.of_raw_videos(assignment.videos, settings)
        cost += costs.of_training(assignment.videos, project, settings, len(assignment.folds))
        return inventory.page(cost=cost.describe(workers=1)).encode()

    content = {
        SPLITS: assignment.table,
        SPLITS_COPY: assignment.table,
        tables.FOLDS: tables.folds_bytes(assignment.folds),
        tables.RAW_VIDEOS: tables.videos_bytes(assignment.videos),
    }
    summary = f"{inventory.summary()} See {INVENTORY_PAGE}."
    return StageOutput(content, [summary, *notices], listed.has_incomplete_copies, {INVENTORY_PAGE: page})


@once_per_stage
def listing(context: StageContext) -> HashedListing:
    """Without the videos of forgotten people, and without those that are still being copied."""
    project, settings, forgotten = context.project, context.settings, Forgotten(context.project)
    found = locate(project, settings, context.digests) if settings.received else list_videos(project, settings)
    videos = [video for video in found.videos if video not in forgotten]
    notices = [forgotten.without_their_paths(notice, settings.datasets) for notice in found.notices]
    copying = still_being_written(context, videos) if context.wait_for_copies else []
    left_out, videos = len(found.videos) - len(videos), _hashed(context, _as_last_seen(context, videos, copying))
    forgotten.recognise_datasets(videos)
    for video in (video for video in videos if video in forgotten):
        context.digests.discard(context.source(video).path)  # the record of digests has their paths
        left_out += 1
    videos = [video for video in videos if video not in forgotten]
    if left_out:
        notices.append(f"Videos of forgotten subjects, left out: {left_out}.")
    if copying:
        notices.append(f"Still being copied, and left for the next run: {some([video.path for video in copying])}.")
    before = [video for video in last_ingested(context) if video not in forgotten]
    renamed = former_names(before, videos)
    if not context.accept_removals:
        require_few_removals(before, videos, settings.datasets, renamed)
    splits = ([], []) if settings.received else _previous_splits(project, renamed, forgotten)
    return HashedListing(videos, notices, splits, bool(copying))


@once_per_stage
def last_ingested(context: StageContext) -> list[Video]:
    with suppress(DamagedFileError):
        return tables.read_videos(context.project / tables.RAW_VIDEOS)
    return []


def _groups(context: StageContext) -> Iterator[Group]:
    return split_failed_groups(_whole_groups(context), context.cache, _keys_of(context))


@once_per_stage
def _whole_groups(context: StageContext) -> list[Group]:
    usable = (video for video in listing(context).videos if video.usable)
    return group_stills(usable, lambda video: suffix(video.path) in STILL_SUFFIXES, _keys_of(context))


@once_per_stage
def _keys_of(context: StageContext) -> KeysOf:
    versions = [ALGORITHMS["probe"], detector_id(context.settings.features.detector, context.project.root)]
    return lambda videos: {PROBE: key_of([[*context.source_recipe(v), bool(v.boxes)] for v in videos], versions)}


def _previous_splits(project: Project, renamed: Mapping[str, str], forgotten: Forgotten) -> SplitTables:
    """The manifest's copy stands in for a table that is lost."""
    table, copy = ((project / p).read_bytes() if (project / p).exists() else b"" for p in (SPLITS, SPLITS_COPY))
    published = []
    with suppress(PadflowError):
        published = split_table.read_rows(copy)
    typed = split_table.read_rows(table) if table else published
    typed, published = (split_table.renamed(rows, renamed) for rows in (typed, published))
    return split_table.without(typed, forgotten.has_subject), split_table.without(published, forgotten.has_subject)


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


def _as_last_seen(context: StageContext, videos: Sequence[Video], copying: Sequence[Video]) -> Sequence[Video]:
    """Without the new videos among `copying`. One that is being replaced keeps its old digest, and so its results."""
    if not copying:
        return videos
    before = {video.video_id: video.digest for video in last_ingested(context) if video.digest}
    waiting = {video.video_id for video in copying}
    return [
        replace(video, digest=before[video.video_id]) if video.video_id in waiting else video
        for video in videos
        if video.video_id not in waiting or video.video_id in before
    ]


def _hashed(context: StageContext, videos: Sequence[Video]) -> list[Video]:
    roots = {name: str(context.dataset_root(name)) for name in context.settings.datasets}

    def with_digest(video: Video, digest_of: Callable[[str], str | None]) -> Video:
        """Unchanged if `digest_of` does not know one of its files."""
        if video.digest or not video.usable:
            return video
        try:
            boxes = video.boxes and digest_of(f"{roots[video.dataset]}/{video.boxes}")
            digest = digest_of(f"{roots[video.dataset]}/{video.path}")
        except OSError as error:
            return replace(video, status=FAILED, reason=f"cannot be read: {error.strerror}")
        return video if digest is None or boxes is None else replace(video, digest=digest, boxes_digest=boxes)

    done = [with_digest(video, context.digests.known) for video in videos]  # threads would only slow this down
    new = [place for place, video in enumerate(done) if video.usable and not video.digest]
    with ThreadPoolExecutor(HASHING_THREADS) as threads:
        for number, video in enumerate(threads.map(lambda place: with_digest(done[place], context.digests.of), new)):
            done[new[number]] = video
            report_progress((number + 1) / len(new))
    return done
