"""Features: decode each video once, for all the features that it lacks."""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

import pyarrow as pa

from padflow.core import plugins
from padflow.core.keys import key_of, owned_name, seed_of
from padflow.core.project import FEATURES, Project
from padflow.core.records import FAILED, NO_FACE, RAW, TRUNCATED, Source, Video
from padflow.datasets import read_boxes
from padflow.features import Clip, load_feature
from padflow.media.decode import Decoding
from padflow.models import load_model
from padflow.settings import Settings
from padflow.store import tables
from padflow.store.feature_files import row_writer
from padflow.store.ledger import Receipt, Result
from padflow.store.parquet import table_bytes
from padflow.store.written import recorded
from padflow.tasks import costs
from padflow.tasks.stage import Job, Publication, Steps, Workbench, require_a_survivor


def features(work: Workbench) -> Steps[Publication]:
    videos = tables.read_videos(work.project / tables.ALL_VIDEOS)
    root = work.project.root
    wanted = {
        name: (load_feature(name, work.settings, root), plugins.code_key(plugins.find("features", name, root)))
        for name in feature_names(work.project, work.settings)
    }
    digests = {video.video_id: video.digest for video in videos}
    jobs, keys = [], {}
    for video in (video for video in videos if video.usable):
        clip = _clip(work, video)
        own = {n: key_of(work.source_recipe(video), n, f.recipe(clip), code) for n, (f, code) in wanted.items()}
        keys[video.video_id] = own
        if missing := {name: key for name, key in own.items() if key not in work.ledger}:
            stems = {name: owned_name(digests[video.raw_id], key) for name, key in missing.items()}
            call = partial(extract, work.settings, work.project, work.source(video), clip, stems)
            seconds = costs.EXTRACT.seconds(video)
            jobs.append(Job(name=video.path, keys=list(missing.values()), call=call, seconds=seconds, video=video))
    yield jobs

    rows, files = [], []
    for video in videos:
        receipts = {name: work.ledger[key] for name, key in keys.get(video.video_id, {}).items()}
        rows.append(_decoded(video, receipts) if receipts else video)
        files += [
            {"video_id": video.video_id, "video_digest": video.digest, "feature": name, "path": path, "digest": digest}
            for name, receipt in receipts.items()
            for path, digest in receipt.files.items()
        ]
    require_a_survivor([row for row in rows if row.variant == RAW])
    return Publication(
        {
            tables.FEATURE_FILES: table_bytes(pa.Table.from_pylist(files, tables.FEATURE_FILE_SCHEMA)),
            tables.DECODED_VIDEOS: tables.videos_bytes(
                rows, upstream=work.digests.of(work.project / tables.ALL_VIDEOS)
            ),
        }
    )


def feature_names(project: Project, settings: Settings) -> list[str]:
    for_models = (load_model(name, settings, project.root).feature for name in settings.models)
    return sorted({"summary", "crops", *for_models, *settings.features.extra})


def extract(settings: Settings, project: Project, source: Source, clip: Clip, stems: Mapping[str, str]) -> list[Result]:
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


def _clip(work: Workbench, video: Video) -> Clip:
    boxes = read_boxes(work.project, work.settings, video) if video.boxes else None
    return Clip(seed_of(work.settings.seed, video.digest), boxes)


def _decoded(video: Video, receipts: Mapping[str, Receipt]) -> Video:
    """The row as the full decode found it."""
    if error := next((receipt.error for receipt in receipts.values() if receipt.error), ""):
        return replace(video, status=FAILED, reason=error)
    facts = receipts["crops"].facts
    video = replace(video, frames=facts["frames"], head_frames=facts["rows"])
    damage = video.reason if video.status == TRUNCATED else facts["damage"]
    if not video.head_frames:
        reasons = (f"no face in any of its {video.frames} frames", damage)
        return replace(video, status=NO_FACE, reason="; ".join(filter(None, reasons)))
    return replace(video, status=TRUNCATED, reason=damage) if damage else video
