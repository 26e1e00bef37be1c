"""Runs stages in the test's own process. tests/flows covers Prefect, the workers and DVC."""

from fnmatch import fnmatchcase

from padflow.core import plugins
from padflow.core.errors import VideoError
from padflow.core.project import Project
from padflow.project import dvc_files, versioning
from padflow.settings import Settings
from padflow.settings.file import load_settings, render, with_overrides
from padflow.stages.context import StageContext
from padflow.stages.planning import plan_step
from padflow.stages.table import STAGES
from padflow.store.digests import Digests
from padflow.store.result_cache import Result
from padflow.store.written import WrittenFiles


def make_project(folder, *assignments):
    """A bare project: `make_project(tmp_path, "models=[sf]")`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "params.yaml").write_text(render(with_overrides(Settings(), assignments)))
    return Project.at(folder)


def context_of(project, stage, **options):
    plugins.reload_changed()
    return StageContext(project, load_settings(project.params), STAGES[stage], Digests(project), **options)


def call_job(job):
    try:
        return job.call()
    except VideoError as error:
        return [Result(error=str(error))] * len(job.keys)


def run_steps(context, steps, call=call_job):
    """Return the jobs that it ran."""
    jobs = []
    for step in steps:
        for job in plan_step(context, step):
            jobs.append(job)
            context.record(job, call(job))
    return jobs


def run_stages(project, *stages, call=call_job, **options):
    """Bring these stages up to date, and return the names of the jobs that each one ran."""
    ran = {}
    for stage in stages:
        context, code = context_of(project, stage, **options), STAGES[stage].code()
        context.cache.adopt_files()
        ran[stage] = [job.name for job in run_steps(context, code.steps, call)]
        output = code.output(context)
        context.cache.publish({**output.tables, **{path: make() for path, make in output.pages.items()}})
        context.digests.save()
    assert_dvc_would_track_every_file(project)
    return ran


def update(project, stages=tuple(STAGES)):
    """As `padflow run` does, with DVC's record."""
    dvc_files.sync(project, load_settings(project.params))
    ran = run_stages(project, *stages)
    versioning.commit(project, stages)
    return ran


def assert_dvc_would_track_every_file(project):
    """A file of padflow's that `.dvcignore` leaves out would silently miss every push."""
    patterns = [f"{out.path}/{pattern}" for out in dvc_files.OUTS for pattern in out.patterns]
    names = (name for name in WrittenFiles(project) if name.count("/") > 1 and (project / name).exists())
    assert [name for name in names if "/.draft-" not in name and not any(fnmatchcase(name, p) for p in patterns)] == []
