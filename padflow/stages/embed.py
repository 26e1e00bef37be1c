"""The jobs that cache a backbone's embeddings, for the train and the evaluate stage."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from padflow.core.project import Project
from padflow.models import Model
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.embeddings import Embeddings, EmbeddingShard, VideoPictures, fill
from padflow.stages.context import Job, StageContext
from padflow.store.result_cache import Result

VIEWS_PER_JOB = 1000  # about the most that a kill can lose


def embedding_jobs(
    context: StageContext, folder: str, needs: Iterable[tuple[Model, Iterable[VideoPictures]]]
) -> list[Job]:
    """The jobs that store, under `folder`, the missing embeddings of each model's videos."""
    wanted: dict[tuple[Backbone, str], set[VideoPictures]] = defaultdict(set)
    for model, videos in needs:
        if model.backbone:
            wanted[model.backbone, model.feature].update(videos)
    jobs, keys = [], set()
    for (backbone, feature), videos in wanted.items():
        shards = Embeddings(backbone, feature, context.settings.seed, folder, videos).shards.values()
        batches: list[list[EmbeddingShard]] = []
        for shard in (shard for shard in shards if shard.key not in context.cache and shard.key not in keys):
            if not batches or _views(batches[-1]) >= VIEWS_PER_JOB:
                batches.append([])
            batches[-1].append(shard)
        keys |= {shard.key for shard in shards}
        jobs += [
            Job(
                name=f"embeddings of {feature}",
                keys=[shard.key for shard in batch],
                call=partial(_fill, context.project, backbone, batch),
                seconds=backbone.seconds_per_picture * _views(batch),
            )
            for batch in batches
        ]
    context.cache.keep(keys)
    return jobs


def _views(shards: Sequence[EmbeddingShard]) -> int:
    return sum(len(shard.views) for shard in shards)


def _fill(project: Project, backbone: Backbone, shards: Sequence[EmbeddingShard]) -> list[Result]:
    fill(project, backbone, shards)
    return [Result(files=[shard.path]) for shard in shards]
