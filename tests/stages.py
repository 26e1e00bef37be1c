"""Runs stages in the test's own process. tests/flows covers Prefect, the workers and DVC."""

from importlib import import_module

from padflow.core.errors import VideoError
from padflow.core.project import Project
from padflow.settings import Settings
from padflow.settings.file import load_settings, render, with_overrides
from padflow.store.digests import Digests
from padflow.store.ledger import Ledger, Result
from padflow.tasks.stage import Workbench


def make_project(folder, *assignments):
    """A bare project: `make_project(tmp_path, "models=[sf]")`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(render(with_overrides(Settings(), assignments)))
    return Project.at(folder)


def run_stages(project, *stages):
    """Bring these stages up to date, and return the names of the jobs that each one ran."""
    ran = {}
    digests = Digests(project)
    for stage in stages:
        ledger = Ledger(project, stage, digests)
        work = Workbench(project, load_settings(project.params), ledger, digests)
        steps = getattr(import_module(f"padflow.tasks.{stage}"), stage)(work)
        ran[stage] = []
        try:
            while True:
                for job in next(steps):
                    ran[stage].append(job.name)
                    try:
                        results = job.call()
                    except VideoError as error:
                        results = [Result(error=str(error))] * len(job.keys)
                    for key, result in zip(job.keys, results, strict=True):
                        ledger.record(key, result)
        except StopIteration as end:
            ledger.publish(end.value.tables)
    return ran
