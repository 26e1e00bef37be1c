"""Features: decode each video once, for all the features that it lacks."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pyarrow as pa

from padflow.core.keys import key_of, owned_name, seed_of
from padflow.core.project import FEATURES, Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED, Source, Video, display_name
from padflow.datasets import read_boxes
from padflow.features import Clip, load_feature
from padflow.media.decode import Decoding
from padflow.models import load_model
from padflow.settings import Settings
from padflow.stages import costs
from padflow.stages.context import Job, StageContext, StageOutput, once_per_stage, require_a_survivor
from padflow.store import tables
from padflow.store.feature_files import row_writer
from padflow.store.parquet import table_bytes
from padflow.store.result_cache import CacheEntry, Result
from padflow.store.written import recorded


def plan(context: StageContext) -> list[Job]:
    jobs, by_id = [], {video.video_id: video for video in _videos(context)}
    for video_id, keys in _keys(context).items():
        if missing := {name: key for name, key in keys.items() if key not in context.cache}:
            video, raw = by_id[video_id], by_id[by_id[video_id].raw_id]
            stems = {name: owned_name(raw.digest, key) for name, key in missing.items()}
            source, clip = context.source(video), _clip(context, video)
            call = partial(extract_features, context.settings, context.project, source, clip, stems)
            title, seconds = display_name(raw.path, video_id), costs.EXTRACT.seconds(video)
            jobs.append(Job(name=title, keys=list(missing.values()), call=call, seconds=seconds, video=video))
    return jobs


def output(context: StageContext) -> StageOutput:
    rows, files = [], []
    for video in _videos(context):
        entries = {name: context.cache[key] for name, key in _keys(context).get(video.video_id, {}).items()}
        rows.append(_decoded(video, entries) if entries else video)
        files += [
            {"video_id": video.video_id, "video_digest": video.digest, "feature": name, "path": path, "digest": digest}
            for name, entry in entries.items()
            for path, digest in entry.files.items()
        ]
    require_a_survivor([row for row in rows if row.variant == RAW])
    return StageOutput(
        {
            tables.FEATURE_FILES: table_bytes(pa.Table.from_pylist(files, tables.FEATURE_FILE_SCHEMA)),
            tables.DECODED_VIDEOS: tables.videos_bytes(
                rows, upstream=context.digests.of(context.project / tables.ALL_VIDEOS)
            ),
        }
    )


def feature_names(project: Project, settings: Settings) -> list[str]:
    for_models = (load_model(name, settings, project.root).feature for name in settings.models)
    return sorted({"summary", "crops", *for_models, *settings.features.extra})


def extract_features(
    settings: Settings, project: Project, source: Source, clip: Clip, stems: Mapping[str, str]
) -> list[Result]:
    """Write a file for each feature in `stems`, from one pass over the frames."""
    paths = {name: f"{FEATURES}/{name}/{stem}.parquet" for name, stem in stems.items()}
    decoding = Decoding(source)
    with ExitStack() as stack:
        writers, extractors = {}, []
        for name, path in paths.items():
            feature = load_feature(name, settings, project.root)
            draft = stack.enter_context(recorded(project, path))
            writers[name] = stack.enter_context(row_writer(draft, feature.columns))
            extractors.append(feature.start(clip, writers[name].append))
        for frame in decoding:
            for extractor in extractors:
                extractor.add(frame)
        for extractor in extractors:
            extractor.finish()
    facts = {"frames": decoding.frames, "damage": decoding.damage}
    return [Result({**facts, "rows": writers[name].count}, [path]) for name, path in paths.items()]


@once_per_stage
def _videos(context: StageContext) -> list[Video]:
    return tables.read_videos(context.project / tables.ALL_VIDEOS)


@once_per_stage
def _keys(context: StageContext) -> dict[str, dict[str, str]]:
    """By video id, then by feature."""
    settings, root = context.settings, context.project.root
    names = feature_names(context.project, settings)
    wanted = [(name, load_feature(name, settings, root), settings.plugin_key("features", name, root)) for name in names]
    return {
        video.video_id: {name: key_of(source, name, feature.recipe(clip), code) for name, feature, code in wanted}
        for video in _videos(context)
        if video.usable
        for source, clip in [(context.source_recipe(video), _clip(context, video))]
    }


def _clip(context: StageContext, video: Video) -> Clip:
    boxes = read_boxes(context.project, context.settings, video) if video.boxes else None
    return Clip(seed_of(context.settings.seed, video.digest), boxes)


def _decoded(video: Video, entries: Mapping[str, CacheEntry]) -> Video:
    """The row as the full decode found it."""
    if error := next((entry.error for entry in entries.values() if entry.error), ""):
        return replace(video, status=FAILED, reason=error)
    facts = entries["crops"].facts
    video = replace(video, frames=facts["frames"], head_frames=facts["rows"])
    damage = video.reason if video.status == TRUNCATED else facts["damage"]
    if not video.head_frames:
        reasons = (f"no face in any of its {video.frames} frames", damage)
        return replace(video, status=NO_FACE, reason="; ".join(filter(None, reasons)))
    return replace(video, status=TRUNCATED, reason=damage) if damage else video
