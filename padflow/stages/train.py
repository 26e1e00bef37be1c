"""Train: a run for each model, fold and seed. Nothing of test is read."""

import logging
import shutil
from collections.abc import Collection
from functools import partial
from pathlib import Path

import pyarrow as pa

from padflow.core.project import MODELS, Project
from padflow.models.learning.records import ValidationResult
from padflow.models.learning.runs import TrainingRun, fit, plan_runs
from padflow.settings import Settings
from padflow.stages.context import Job, StageContext, StageOutput, once_per_stage
from padflow.stages.embed import embedding_jobs
from padflow.stages.on_demand import StoreWithSources
from padflow.store.checkpoints import checkpoint_of, remove_checkpoints
from padflow.store.parquet import table_bytes
from padflow.store.reader import Store
from padflow.store.result_cache import Result
from padflow.store.split import Split
from padflow.store.tables import HISTORY, RUNS
from padflow.store.written import recorded

RUN_COLUMNS = {"model": pa.string(), "protocol": pa.string(), "fold": pa.string(), "seed": pa.int64()}
COUNTS = dict.fromkeys(["train_videos", "dev_videos", "parameters"], pa.int64())
RUNS_SCHEMA = pa.schema(RUN_COLUMNS | {"folder": pa.string(), "simulated": pa.bool_(), "pooling": pa.string()} | COUNTS)
HISTORY_SCHEMA = pa.schema(RUN_COLUMNS | dict.fromkeys(ValidationResult._fields, pa.float64()) | {"step": pa.int64()})

log = logging.getLogger(__name__)


def plan_embeddings(context: StageContext) -> list[Job]:
    runs = [run for run in training_runs(context) if run.model.backbone and run.seed == 0]
    return embedding_jobs(context, MODELS, ((run.model, run.wanted(train=t)) for run in runs for t in (True, False)))


def plan(context: StageContext) -> list[Job]:
    missing = {run.key: run for run in training_runs(context) if run.key not in context.cache}
    return [
        Job(
            name=title(run),
            keys=[key],
            call=partial(train_model, run, context.project, frozenset(missing)),
            seconds=1 + run.model.seconds_per_run + run.model.seconds_per_video * len(run.train),
        )
        for key, run in missing.items()  # folds with equal inputs share a run
    ]


def output(context: StageContext) -> StageOutput:
    rows, history = [], []
    for run in training_runs(context):
        facts, names = context.cache[run.key].facts, names_of(run)
        sizes = {"train_videos": len(run.train), "dev_videos": len(run.dev), "parameters": facts["parameters"]}
        how = {"simulated": run.split.is_simulated("train"), "pooling": run.model.pooling()}
        rows.append({**names, "folder": run.folder, **how, **sizes})
        history += [names | ValidationResult(*check)._asdict() for check in facts["history"]]
    tables = {RUNS: pa.Table.from_pylist(rows, RUNS_SCHEMA), HISTORY: pa.Table.from_pylist(history, HISTORY_SCHEMA)}
    return StageOutput({path: table_bytes(table) for path, table in tables.items()})


@once_per_stage
def store_of(context: StageContext) -> Store:
    return StoreWithSources(context.project)


@once_per_stage
def training_runs(context: StageContext) -> list[TrainingRun]:
    return list(plan_runs(store_of(context), context.settings, store_of(context).splits))


def run_on_labels(name: str, settings: Settings, store: Store, split: Split) -> TrainingRun:
    """A run of one model on any split, in which it learns from the split's labels and from no data of its own."""
    return next(plan_runs(store, settings.model_copy(update={"models": (name,)}), [split], labels_only=True))


def names_of(run: TrainingRun) -> dict[str, str | int]:
    return {"model": run.name, "protocol": run.split.protocol, "fold": run.split.fold, "seed": run.seed}


def title(run: TrainingRun) -> str:
    return f"{run.name} ({run.split.protocol}, fold {run.split.fold}, seed {run.seed})"


def train_model(run: TrainingRun, project: Project, planned: Collection[str]) -> list[Result]:
    remove_checkpoints(project, but=planned)
    with project.temporary_folder() as folder:  # a model may write any file; each is recorded as it is copied
        fitted, files = fit(run, project, Path(folder), checkpoint_of(project, run.key))
        for path in (path for path in Path(folder).rglob("*") if path.is_file()):
            files.add(name := f"{run.folder}/{path.relative_to(folder).as_posix()}")
            with recorded(project, name) as draft:
                shutil.copyfile(path, draft)
    if fitted.history:
        best = max((ValidationResult(*check) for check in fitted.history), key=lambda check: check.merit)
        log.info(f"  Trained {title(run)}: {best.describe()}.")
    history = [[int(step), *map(float, figures)] for step, *figures in fitted.history]
    return [Result({"parameters": int(fitted.parameters), "history": history}, sorted(files))]
