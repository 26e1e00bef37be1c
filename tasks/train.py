"""Train: a run for each model, fold and seed. Nothing of test is read."""

import shutil
from collections.abc import Collection
from functools import partial
from pathlib import Path

import pyarrow as pa

from padflow.core.project import MODELS, Project
from padflow.models.learning.records import Check
from padflow.models.learning.runs import Run, fit, plan_runs
from padflow.settings import Settings
from padflow.store.checkpoints import checkpoint_of, remove_checkpoints
from padflow.store.ledger import Result
from padflow.store.parquet import table_bytes
from padflow.store.reader import Store
from padflow.store.split import Split
from padflow.store.tables import HISTORY, RUNS
from padflow.store.written import recorded
from padflow.tasks.embed import embed
from padflow.tasks.stage import Job, Publication, Steps, Workbench
from padflow.tasks.stills import stage_stills

RUN_COLUMNS = {"model": pa.string(), "protocol": pa.string(), "fold": pa.string(), "seed": pa.int64()}
COUNTS = dict.fromkeys(["train_videos", "dev_videos", "parameters"], pa.int64())
RUNS_SCHEMA = pa.schema(RUN_COLUMNS | {"folder": pa.string(), "simulated": pa.bool_()} | COUNTS)
HISTORY_SCHEMA = pa.schema(RUN_COLUMNS | dict.fromkeys(Check._fields, pa.float64()) | {"step": pa.int64()})


def train(work: Workbench) -> Steps[Publication]:
    store = Store(work.project)
    runs = list(plan_runs(store, work.settings, store.splits))
    embedded = [run for run in runs if run.model.backbone and run.seed == 0]
    yield from embed(work, MODELS, ((run.model, run.wanted(train=t)) for run in embedded for t in (True, False)))
    yield from stage_stills(work, runs)
    missing = {run.key: run for run in runs if run.key not in work.ledger}  # folds with equal inputs share a run
    yield [
        Job(
            name=title(run),
            keys=[key],
            call=partial(_train, run, work.project, frozenset(missing)),
            seconds=1 + run.model.seconds_per_video * len(run.train),
            per_video=False,
        )
        for key, run in missing.items()
    ]

    rows, history = [], []
    for run in runs:
        facts, names = work.ledger[run.key].facts, names_of(run)
        sizes = {"train_videos": len(run.train), "dev_videos": len(run.dev), "parameters": facts["parameters"]}
        rows.append({**names, "folder": run.folder, "simulated": run.split.is_simulated("train"), **sizes})
        history += [names | Check(*check)._asdict() for check in facts["history"]]
    tables = {RUNS: pa.Table.from_pylist(rows, RUNS_SCHEMA), HISTORY: pa.Table.from_pylist(history, HISTORY_SCHEMA)}
    return Publication({path: table_bytes(table) for path, table in tables.items()})


def train_once(name: str, settings: Settings, store: Store, split: Split, folder: Path) -> None:
    """Train one model on any split into `folder`, outside the ledger. Cached embeddings are used, and none is added."""
    run = next(plan_runs(store, settings.model_copy(update={"models": (name,)}), [split], labels_only=True))
    fit(run, store.project, folder, checkpoint_of(store.project, run.key))


def names_of(run: Run) -> dict[str, str | int]:
    return {"model": run.name, "protocol": run.split.protocol, "fold": run.split.fold, "seed": run.seed}


def title(run: Run) -> str:
    return f"{run.name} ({run.split.protocol}, fold {run.split.fold}, seed {run.seed})"


def _train(run: Run, project: Project, planned: Collection[str]) -> list[Result]:
    remove_checkpoints(project, but=planned)
    files = []
    with project.temporary_folder() as folder:  # a model may write any file, and each is recorded on its way in
        fitted = fit(run, project, Path(folder), checkpoint_of(project, run.key))
        for path in sorted(path for path in Path(folder).rglob("*") if path.is_file()):
            files.append(f"{run.folder}/{path.relative_to(folder).as_posix()}")
            with recorded(project, files[-1]) as draft:
                shutil.copyfile(path, draft)
    history = [[int(step), *map(float, figures)] for step, *figures in fitted.history]
    return [Result({"parameters": int(fitted.parameters), "history": history}, files)]
