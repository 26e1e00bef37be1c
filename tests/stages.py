"""Runs stages in the test's own process. tests/flows covers Prefect, the workers and DVC."""

from fnmatch import fnmatchcase

from padflow.core.errors import VideoError
from padflow.core.project import FILE_PATTERNS, STAGES, Project
from padflow.flows import dvc_files, versioning
from padflow.flows.stepping import Tally, advance
from padflow.settings import Settings
from padflow.settings.file import load_settings, render, with_overrides
from padflow.store.ledger import Result
from padflow.store.written import WrittenFiles


def make_project(folder, *assignments):
    """A bare project: `make_project(tmp_path, "models=[sf]")`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(render(with_overrides(Settings(), assignments)))
    return Project.at(folder)


def run_stages(project, *stages, **options):
    """Bring these stages up to date, and return the names of the jobs that each one ran."""
    ran = {stage: [] for stage in stages}
    for round_ in advance(project, load_settings(project.params), stages, Tally(), workers=1, **options):
        for job in round_.jobs:
            ran[round_.work.stage].append(job.name)
            try:
                results = job.call()
            except VideoError as error:
                results = [Result(error=str(error))] * len(job.keys)
            round_.record(job, results)
    assert_dvc_would_track_every_file(project)
    return ran


def update(project, stages=STAGES):
    """As `padflow run` does, with DVC's record."""
    dvc_files.sync(project, load_settings(project.params))
    ran = run_stages(project, *stages)
    versioning.commit(project, stages)
    return ran


def assert_dvc_would_track_every_file(project):
    """A file of padflow's that `.dvcignore` leaves out would silently miss every push."""
    patterns = [f"{folder}/{pattern}" for folder, own in FILE_PATTERNS.items() for pattern in own]
    names = (name for name in WrittenFiles(project) if name.count("/") > 1 and (project / name).exists())
    assert [name for name in names if "/.draft-" not in name and not any(fnmatchcase(name, p) for p in patterns)] == []
