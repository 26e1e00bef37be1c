"""The jobs that cache a backbone's embeddings, for the train and the evaluate stage."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

from padflow.core.project import Project
from padflow.models import Model
from padflow.models.learning.backbone import Backbone
from padflow.models.learning.embeddings import Embeddings, Shelf, Wanted, fill
from padflow.store.ledger import Result
from padflow.tasks.stage import Job, Steps, Workbench

VIEWS_PER_JOB = 1000  # about the most that a kill can lose


def embed(work: Workbench, folder: str, needs: Iterable[tuple[Model, Iterable[Wanted]]]) -> Steps[None]:
    """Keep, under `folder`, what each model's backbone makes of these videos."""
    wanted: dict[tuple[Backbone, str], set[Wanted]] = defaultdict(set)
    for model, videos in needs:
        if model.backbone:
            wanted[model.backbone, model.feature].update(videos)
    jobs, keys = [], set()
    for (backbone, feature), videos in wanted.items():
        shelves = Embeddings(backbone, feature, work.settings.seed, folder, videos).shelves.values()
        batches: list[list[Shelf]] = []
        for shelf in (shelf for shelf in shelves if shelf.key not in work.ledger and shelf.key not in keys):
            if not batches or _views(batches[-1]) >= VIEWS_PER_JOB:
                batches.append([])
            batches[-1].append(shelf)
        keys |= {shelf.key for shelf in shelves}
        jobs += [
            Job(
                name=f"embeddings of {feature}",
                keys=[shelf.key for shelf in batch],
                call=partial(_fill, work.project, backbone, batch),
                seconds=backbone.seconds_per_picture * _views(batch),
                per_video=False,
            )
            for batch in batches
        ]
    if jobs:
        yield jobs
    work.ledger.keep(keys)


def _views(shelves: Sequence[Shelf]) -> int:
    return sum(len(shelf.views) for shelf in shelves)


def _fill(project: Project, backbone: Backbone, shelves: Sequence[Shelf]) -> list[Result]:
    fill(project, backbone, shelves)
    return [Result(files=[shelf.path]) for shelf in shelves]
