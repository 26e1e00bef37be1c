"""Training and scoring a project in the test's own process."""

import pandas as pd

from padflow.core.keys import digest_of
from padflow.settings.file import load_settings
from padflow.store.digests import Digests
from padflow.store.reader import Store
from padflow.store.tables import RUNS
from padflow.tasks.score import score_videos
from padflow.tasks.stage import Workbench


def workbench(project, stage):
    digests = Digests(project)
    return Workbench(project, load_settings(project.params), stage, digests)


def finish(work, steps):
    """What the steps return, and the jobs that they ran."""
    jobs = []
    try:
        while True:
            for job in next(steps):
                jobs.append(job)
                for key, result in zip(job.keys, job.call(), strict=True):
                    work.ledger.record(key, result)
    except StopIteration as end:
        return end.value, jobs


def score(project):
    """The score tables, and the jobs that it took."""
    work = workbench(project, "evaluate")
    tables, jobs = finish(work, score_videos(work, Store(project)))
    work.ledger.publish({})
    return tables, jobs


def folders(project):
    """The folder of each model's first run."""
    runs = pd.read_parquet(project / RUNS).drop_duplicates("model")
    return {run.model: project / run.folder for run in runs.itertuples()}


def contents(folder):
    return {path.relative_to(folder): digest_of(path) for path in folder.rglob("*") if path.is_file()}
