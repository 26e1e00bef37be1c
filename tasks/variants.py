"""Variants: simulated attacks with their shams, then bitrate copies of whatever is tested."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial

from padflow.core import plugins
from padflow.core.keys import key_of, owned_name
from padflow.core.project import CLIPS, Project
from padflow.core.records import ATTACK, BITRATE, FAILED, OK, Fold, Source, Video
from padflow.features import anchored
from padflow.media.video_info import probe
from padflow.settings import Settings
from padflow.store import tables
from padflow.store.ledger import Receipt, Result
from padflow.store.written import recorded
from padflow.tasks import costs
from padflow.tasks.stage import Job, Publication, Steps, Workbench
from padflow.variants import Planned, Variant

SIMULATORS = ("replay", "print")


def variants(work: Workbench) -> Steps[Publication]:
    raw = tables.read_videos(work.project / tables.RAW_VIDEOS)
    folds = tables.read_folds(work.project / tables.FOLDS)
    owners = {video.video_id: video.digest for video in raw}
    simulated = yield from _make(work, [*SIMULATORS, *work.settings.variants.extra], raw, owners, costs.SIMULATE)
    studied = _in_bitrate_study(raw, simulated, folds, work.settings.variants.bitrate.splits)
    compressed = yield from _make(work, [BITRATE], studied, owners, costs.COMPRESS)
    table = tables.videos_bytes(
        [*raw, *simulated, *compressed], upstream=work.digests.of(work.project / tables.RAW_VIDEOS)
    )
    return Publication({tables.ALL_VIDEOS: table})


def _in_bitrate_study(
    raw: Sequence[Video], simulated: Sequence[Video], folds: Iterable[Fold], splits: Iterable[str]
) -> list[Video]:
    """The raw videos of these splits in any fold, and their simulated variants where a split has no real attack."""
    real_attacks = {video.video_id for video in raw if video.label == ATTACK}
    tested: set[str] = set()
    tested_by_simulation: set[str] = set()
    for fold in folds:
        for split in splits:
            members = {video_id for video_id, place in fold.splits.items() if place == split}
            tested |= members
            if members.isdisjoint(real_attacks):
                tested_by_simulation |= members
    return [v for v in raw if v.video_id in tested] + [v for v in simulated if v.parent_id in tested_by_simulation]


def _make(
    work: Workbench, names: Sequence[str], parents: Sequence[Video], owners: Mapping[str, str], cost: costs.Cost
) -> Steps[list[Video]]:
    jobs, wanted = [], []
    for name in names:
        variant = _load(name, work.settings, work.project)
        code = plugins.code_key(plugins.find("variants", name, work.project.root))
        for parent in (video for video in parents if video.usable):
            plans = {key_of(work.source_recipe(parent), plan.recipe, code): plan for plan in variant.plan(parent)}
            wanted += [(parent, plan, key) for key, plan in plans.items()]
            if missing := {key: plan for key, plan in plans.items() if key not in work.ledger}:
                owner = owners[parent.raw_id]
                outputs = {f"{CLIPS}/{owned_name(owner, key)}{plan.suffix}": plan for key, plan in missing.items()}
                call = partial(_render, name, work.settings, work.project, work.source(parent), outputs)
                seconds = cost.seconds(parent) * len(missing)
                jobs.append(Job(name=parent.path, keys=list(missing), call=call, seconds=seconds, video=parent))
    yield jobs
    return [_row(parent, plan, work.ledger[key]) for parent, plan, key in wanted]


def _load(name: str, settings: Settings, project: Project) -> Variant:
    return plugins.find("variants", name, project.root).create(anchored(settings, project.root))


def _render(name: str, settings: Settings, project: Project, source: Source, plans: dict[str, Planned]) -> list[Result]:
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


def _row(parent: Video, plan: Planned, receipt: Receipt) -> Video:
    path, digest = next(iter(receipt.files.items()), ("", ""))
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
        status=FAILED if receipt.error else OK,
        reason=receipt.error,
    )
    if plan.variant == BITRATE:  # only a plain copy has its faces in the same places
        row = replace(row, boxes=parent.boxes, boxes_digest=parent.boxes_digest)
    return replace(row, **receipt.facts)
