"""Report: the page that can be sent on, its tables, and the gallery, which shows faces and names."""

from collections.abc import Mapping
from functools import partial

from padflow.core.keys import key_of
from padflow.core.project import GALLERY_PAGE, REPORT_PAGE, TABLES
from padflow.core.records import Source
from padflow.core.versions import ALGORITHMS, PACKAGE
from padflow.evaluation.results import AUDIT_OF_DATA, AUDIT_OF_MODELS, HEADS, RESULTS, VIDEO_SCORES
from padflow.report.gallery_selection import families
from padflow.settings import Settings
from padflow.stages.context import Job, StageContext, StageOutput
from padflow.stages.on_demand import StoreWithSources
from padflow.stages.outputs import Files, files_job
from padflow.store import tables
from padflow.store.memo import open_memo
from padflow.store.parquet import DamagedFileError
from padflow.store.reader import Store

INPUTS = (
    tables.DECODED_VIDEOS,
    tables.FOLDS,
    tables.FEATURE_FILES,
    tables.RUNS,
    tables.HISTORY,
    VIDEO_SCORES,
    RESULTS,
    HEADS,
    AUDIT_OF_DATA,
    AUDIT_OF_MODELS,
)


def plan(context: StageContext) -> list[Job]:
    if missing := [path for path in INPUTS if not (context.project / path).is_file()]:
        raise DamagedFileError(f"{missing[0]} is missing. Build it with `padflow run`, or fetch it with `dvc pull`.")
    store = StoreWithSources(context.project)
    settings = context.settings.model_dump(mode="json", exclude={"execution"})
    inputs = key_of(PACKAGE, ALGORITHMS, settings, [context.digests.of(context.project / path) for path in INPUTS])
    sources = _local_sources(context, store)
    gallery = partial(_gallery, store, context.settings, sources)
    return [
        *files_job(context, "report", key_of("page", inputs), partial(_page, store, context.settings), 3),
        *files_job(context, "gallery", key_of("gallery", inputs, sorted(sources)), gallery, 2),
    ]


def output(context: StageContext) -> StageOutput:
    """The pages are the files of the jobs, so there is no table besides."""
    return StageOutput()


def _local_sources(context: StageContext, store: Store) -> dict[str, Source]:
    """The gallery's videos that are on this machine, unchanged. For the others it shows stored features."""
    shown = {video_id for family in families(store.videos) for video_id in family["video_id"]}
    return {
        video.video_id: context.source(video)
        for video in tables.read_videos(context.project / tables.DECODED_VIDEOS)
        if video.video_id in shown and video.dataset in context.settings.datasets and context.is_as_ingested(video)
    }


def _page(store: Store, settings: Settings) -> Files:
    from padflow.report.page import build_page

    page, exported = build_page(store, settings)
    return {REPORT_PAGE: page, **{f"{TABLES}/{name}": content for name, content in exported.items()}}


def _gallery(store: Store, settings: Settings, sources: Mapping[str, Source]) -> Files:
    from padflow.report.gallery import build_gallery

    with open_memo(store.project, "gallery") as memo:
        return {GALLERY_PAGE: build_gallery(store, memo, settings, sources)}
