"""Runs stages in the test's own process. tests/flows covers Prefect, the workers and DVC."""

from padflow.core.errors import VideoError
from padflow.core.project import Project
from padflow.flows.stepping import Tally, advance
from padflow.settings import Settings
from padflow.settings.file import load_settings, render, with_overrides
from padflow.store.ledger import Result


def make_project(folder, *assignments):
    """A bare project: `make_project(tmp_path, "models=[sf]")`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(render(with_overrides(Settings(), assignments)))
    return Project.at(folder)


def run_stages(project, *stages):
    """Bring these stages up to date, and return the names of the jobs that each one ran."""
    ran = {stage: [] for stage in stages}
    for round_ in advance(project, load_settings(project.params), stages, Tally(), workers=1):
        for job in round_.jobs:
            ran[round_.work.stage].append(job.name)
            try:
                results = job.call()
            except VideoError as error:
                results = [Result(error=str(error))] * len(job.keys)
            round_.record(job, results)
    return ran
