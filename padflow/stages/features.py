"""Features: decode each video once, for all the features that it lacks."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pyarrow as pa

from padflow.core.keys import key_of, seed_of
from padflow.core.project import FEATURES, Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED, Source, Video, display_name
from padflow.datasets import read_boxes
from padflow.features import Clip, load_feature
from padflow.media.decode import Decoding
from padflow.models import load_model
from padflow.settings import Settings
from padflow.stages import costs
from padflow.stages.context import Job, StageContext, StageOutput, once_per_stage, require_a_usable_video
from padflow.stages.groups import Group, KeysOf, group_stills, split_failed_groups
from padflow.store import tables
from padflow.store.feature_files import row_writer
from padflow.store.parquet import table_bytes
from padflow.store.result_cache import CacheEntry, Result
from padflow.store.written import recorded


def plan(context: StageContext) -> list[Job]:
    jobs, by_id = [], _videos(context)
    for group in _groups(context):
        if missing := [name for name, key in group.keys.items() if key not in context.cache]:
            raw = by_id[group.videos[0].raw_id]
            stems = {name: group.file_stem(raw.digest, name) for name in missing}
            clips = [(context.source(video), _clip(context, video)) for video in group.videos]
            jobs.append(
                Job(
                    name=group.title(display_name(raw.path, group.videos[0].video_id)),
                    keys=[group.keys[name] for name in missing],
                    call=partial(extract_features, context.settings, context.project, clips, stems),
                    seconds=sum(map(costs.of_extracting, group.videos)),
                    videos=group.videos,
                )
            )
    return jobs


def output(context: StageContext) -> StageOutput:
    rows, files = dict(_videos(context)), list[tuple[object, ...]]()
    for group in _groups(context):
        entries = {name: context.cache[key] for name, key in group.keys.items()}
        for place, video in enumerate(group.videos):
            rows[video.video_id] = _decoded(video, entries, place)
        files += _files(group, entries)
    require_a_usable_video([row for row in rows.values() if row.variant == RAW])
    columns = [list(column) for column in zip(*files, strict=True)]
    return StageOutput(
        {
            tables.FEATURE_FILES: table_bytes(pa.Table.from_arrays(columns, schema=tables.FEATURE_FILE_SCHEMA)),
            tables.DECODED_VIDEOS: tables.videos_bytes(
                list(rows.values()), upstream=context.digests.of(context.project / tables.ALL_VIDEOS)
            ),
        }
    )


def feature_names(project: Project, settings: Settings, *, of_stills: bool = False) -> list[str]:
    """The features to store. A still's summary is left out: it is ten times its crop's size, and quick to compute."""
    always = ["crops"] if of_stills else ["crops", "summary"]
    for_models = (load_model(name, settings, project.root).feature for name in settings.models)
    return sorted({*always, *for_models, *settings.features.extra})


def extract_features(
    settings: Settings, project: Project, clips: Sequence[tuple[Source, Clip]], stems: Mapping[str, str]
) -> list[Result]:
    """Write a file for each feature in `stems`, from one pass over the frames of each clip."""
    paths = {name: f"{FEATURES}/{name}/{stem}.parquet" for name, stem in stems.items()}
    features, decoded = {name: load_feature(name, settings, project.root) for name in stems}, []
    with ExitStack() as stack:
        writers = {}
        for name, path in paths.items():
            draft = stack.enter_context(recorded(project, path))
            writers[name] = stack.enter_context(row_writer(draft, features[name].columns, grouped=len(clips) > 1))
        for source, clip in clips:
            extractors = [feature.start(clip, writers[name].append) for name, feature in features.items()]
            for frame in (decoding := Decoding(source)):
                for extractor in extractors:
                    extractor.add(frame)
            for extractor, writer in zip(extractors, writers.values(), strict=True):
                extractor.finish()
                writer.end_video()
            decoded.append((decoding.frames, decoding.damage))
    return [
        Result({"decoded": decoded, "rows": writers[name].counts, "digests": writers[name].digests}, [path])
        for name, path in paths.items()
    ]


@once_per_stage
def _videos(context: StageContext) -> dict[str, Video]:
    return {video.video_id: video for video in tables.read_videos(context.project / tables.ALL_VIDEOS)}


def _groups(context: StageContext) -> Iterator[Group]:
    return split_failed_groups(_whole_groups(context), context.cache, _keys_of(context))


@once_per_stage
def _whole_groups(context: StageContext) -> list[Group]:
    usable = (video for video in _videos(context).values() if video.usable)
    return group_stills(usable, lambda video: video.is_still, _keys_of(context))


@once_per_stage
def _keys_of(context: StageContext) -> KeysOf:
    settings, root = context.settings, context.project.root
    wanted = {
        still: [
            (name, load_feature(name, settings, root), settings.plugin_key("features", name, root))
            for name in feature_names(context.project, settings, of_stills=still)
        ]
        for still in (False, True)
    }

    def keys_of(videos: Sequence[Video]) -> dict[str, str]:
        """One video's recipe is enough, since the digests in `sources` determine the others' seeds and boxes."""
        sources = [[*context.source_recipe(video), video.boxes_digest, video.boxes_flip] for video in videos]
        clip, own = _clip(context, videos[0]), wanted[videos[0].is_still]
        return {name: key_of(sources, name, feature.recipe(clip), code) for name, feature, code in own}

    return keys_of


def _clip(context: StageContext, video: Video) -> Clip:
    boxes = read_boxes(context.project, context.settings, video) if video.boxes else None
    return Clip(seed_of(context.settings.seed, video.digest), boxes)


def _files(group: Group, entries: Mapping[str, CacheEntry]) -> Iterator[tuple[object, ...]]:
    """Rows of `FEATURE_FILE_SCHEMA`."""
    for name, entry in entries.items():
        for path, whole in entry.files.items():
            parts = enumerate(entry.facts["digests"]) if len(group.videos) > 1 else [(None, whole)]
            for video, (row_group, digest) in zip(group.videos, parts, strict=True):
                yield video.video_id, video.digest, name, path, digest, row_group


def _decoded(video: Video, entries: Mapping[str, CacheEntry], place: int) -> Video:
    """The video's row, updated with what decoding all of it found."""
    for entry in entries.values():
        if entry.error:
            return replace(video, status=FAILED, reason=entry.error)
    facts = entries["crops"].facts
    frames, damage = facts["decoded"][place]
    remark = "" if video.status == TRUNCATED or not damage else damage
    video = replace(video, frames=frames, head_frames=facts["rows"][place])
    if not video.head_frames:
        reasons = (f"no face in any of its {frames} frames", video.reason if video.status == TRUNCATED else remark)
        return replace(video, status=NO_FACE, reason="; ".join(filter(None, reasons)))
    return replace(video, status=TRUNCATED, reason=remark) if remark else video
