"""Variants: simulated attacks with their shams, then bitrate copies of whatever is tested."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from typing import NamedTuple

from padflow.core import plugins
from padflow.core.errors import PadflowError
from padflow.core.keys import key_of, owned_name
from padflow.core.project import CLIPS, Project
from padflow.core.real_attacks import has_enough_real_attacks
from padflow.core.records import ATTACK, BITRATE, FAILED, OK, SPLIT_NAMES, Fold, Source, Video, display_name
from padflow.features import anchored
from padflow.media.video_info import probe
from padflow.settings import Settings
from padflow.stages import costs
from padflow.stages.context import Job, StageContext, StageOutput, once_per_stage
from padflow.store import tables
from padflow.store.result_cache import CacheEntry, Result
from padflow.store.written import recorded
from padflow.variants import Planned, Variant
from padflow.variants.simulator.excerpt import as_simulated

SIMULATORS = ("replay", "print", "mask")


class Wanted(NamedTuple):
    """What one plug-in makes of one video."""

    plugin: str
    parent: Video
    plans: dict[str, Planned]
    """by key"""


def plan_simulated(context: StageContext) -> list[Job]:
    def seconds(plugin: str, parent: Video) -> float:
        clip = as_simulated(parent, context.settings.variants) if plugin in SIMULATORS else parent
        return costs.SIMULATE.seconds(clip)

    return _jobs(context, _simulated(context), seconds)


def plan_compressed(context: StageContext) -> list[Job]:
    return _jobs(context, _compressed(context), lambda _, parent: costs.COMPRESS.seconds(parent))


def output(context: StageContext) -> StageOutput:
    rows = [*_raw(context), *_simulated_rows(context), *_rows(context, _compressed(context))]
    upstream = context.digests.of(context.project / tables.RAW_VIDEOS)
    return StageOutput({tables.ALL_VIDEOS: tables.videos_bytes(rows, upstream)})


def render_variants(
    name: str, settings: Settings, project: Project, source: Source, plans: dict[str, Planned]
) -> list[Result]:
    """`plans` has each one's path."""
    with ExitStack() as stack:
        drafts = [stack.enter_context(recorded(project, path)) for path in plans]
        rendered = _load(name, settings, project).render(source, list(zip(plans.values(), drafts, strict=True)))
    results = []
    for path, made in zip(plans, rendered, strict=True):
        drawn = json.dumps(made.drawn, sort_keys=True) if made.drawn else ""
        facts = asdict(probe(Source(project / path))) | {"drawn": drawn, "reason": made.remark}
        results.append(Result(facts, [path]))
    return results


@once_per_stage
def _raw(context: StageContext) -> list[Video]:
    return tables.read_videos(context.project / tables.RAW_VIDEOS)


@once_per_stage
def _simulated(context: StageContext) -> list[Wanted]:
    variants, raw = context.settings.variants, _raw(context)
    needed = {video_id for ids, is_real in _parts(context, SPLIT_NAMES) if not is_real for video_id in ids}
    simulated = raw if variants.simulate == "all" else [video for video in raw if video.video_id in needed]
    return _wanted(context, dict.fromkeys(SIMULATORS, simulated) | dict.fromkeys(variants.extra, raw))


@once_per_stage
def _simulated_rows(context: StageContext) -> list[Video]:
    return _rows(context, _simulated(context))


@once_per_stage
def _compressed(context: StageContext) -> list[Wanted]:
    """The videos that count in the splits of the bitrate study, in any fold."""
    bitrate, copied = context.settings.variants.bitrate, set[str]()
    for ids, is_real in _parts(context, bitrate.splits):
        simulated = [] if is_real else [video for video in _simulated_rows(context) if video.parent_id in ids]
        copied |= {video.video_id for video in simulated}
        if bitrate.videos == "all" or not any(video.label == ATTACK for video in simulated):
            copied |= ids
    return _wanted(context, {BITRATE: [v for v in (*_raw(context), *_simulated_rows(context)) if v.video_id in copied]})


@once_per_stage
def _folds(context: StageContext) -> list[Fold]:
    return tables.read_folds(context.project / tables.FOLDS)


def _parts(context: StageContext, splits: Sequence[str]) -> Iterator[tuple[set[str], bool]]:
    """For each of these splits in each fold, the ids of its raw videos, and whether it has enough real attacks."""
    raw = {video.video_id: video for video in _raw(context)}
    for fold in _folds(context):
        for split in splits:
            ids = set(fold.members(split))
            yield ids, has_enough_real_attacks(split, map(raw.__getitem__, ids))


def _wanted(context: StageContext, parents_by_plugin: Mapping[str, Sequence[Video]]) -> list[Wanted]:
    wanted, tags = [], set()
    for name, parents in parents_by_plugin.items():
        variant = _load(name, context.settings, context.project)
        code = context.settings.plugin_key("variants", name, context.project.root)
        for parent in (video for video in parents if video.usable):
            plans = {}
            for plan in variant.plan(parent):
                if (parent.video_id, plan.tag) in tags:
                    raise PadflowError(
                        f'variants/{name} plans a second video with the tag "{plan.tag}". Give each its own.'
                    )
                tags.add((parent.video_id, plan.tag))
                # The built-in variants differ in their recipes. A plug-in's may differ in nothing but their tags.
                plans[key_of(context.source_recipe(parent), plan.recipe, code and [code, plan.tag, plan.suffix])] = plan
            wanted.append(Wanted(name, parent, plans))
    return wanted


def _jobs(context: StageContext, wanted: Iterable[Wanted], seconds_each: Callable[[str, Video], float]) -> list[Job]:
    jobs, raw = [], {video.video_id: video for video in _raw(context)}
    for name, parent, plans in wanted:
        if missing := {key: plan for key, plan in plans.items() if key not in context.cache}:
            owner = raw[parent.raw_id]
            paths = {f"{CLIPS}/{owned_name(owner.digest, key)}{plan.suffix}": plan for key, plan in missing.items()}
            call = partial(render_variants, name, context.settings, context.project, context.source(parent), paths)
            title, seconds = display_name(owner.path, parent.video_id), seconds_each(name, parent) * len(missing)
            jobs.append(Job(name=title, keys=list(missing), call=call, seconds=seconds, videos=[parent]))
    return jobs


def _load(name: str, settings: Settings, project: Project) -> Variant:
    return plugins.find("variants", name, project.root).create(anchored(settings.for_plugin(name), project.root))


def _rows(context: StageContext, wanted: Iterable[Wanted]) -> list[Video]:
    return [_row(parent, plan, context.cache[key]) for _, parent, plans in wanted for key, plan in plans.items()]


def _row(parent: Video, plan: Planned, entry: CacheEntry) -> Video:
    path, digest = next(iter(entry.files.items()), ("", ""))
    row = Video(
        video_id=f"{parent.video_id}-{plan.tag}",
        path=path,
        digest=digest,
        dataset=parent.dataset,
        subject=parent.subject,
        split=parent.split,
        extra=parent.extra,
        parent_id=parent.video_id,
        variant=plan.variant,
        label=plan.label,
        attack_type=plan.attack_type,
        target_kbps=plan.target_kbps,
        status=FAILED if entry.error else OK,
        reason=entry.error,
    )
    if plan.variant == BITRATE:  # only a plain copy has its faces in the same places
        row = replace(row, boxes=parent.boxes, boxes_digest=parent.boxes_digest, boxes_flip=parent.boxes_flip)
    return row if entry.error else replace(row, **entry.facts)
