"""Training and scoring a project in the test's own process."""

import pandas as pd

from padflow.core.keys import digest_of
from padflow.stages.score import score_tables
from padflow.store.tables import RUNS
from tests.stages import context_of, run_steps


def score(project):
    """The score tables, and the jobs that it took."""
    context = context_of(project, "evaluate")
    jobs = run_steps(context, context.stage.code().steps[:2])
    tables = score_tables(context)
    context.cache.publish({})
    return tables, jobs


def folders(project):
    """The folder of each model's first run."""
    runs = pd.read_parquet(project / RUNS).drop_duplicates("model")
    return {run.model: project / run.folder for run in runs.itertuples()}


def contents(folder):
    return {path.relative_to(folder): digest_of(path) for path in folder.rglob("*") if path.is_file()}
