"""The state of one run: the project's lock, its settings and the worker processes. At the end it updates DVC."""

import gc
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

from padflow.core.errors import PadflowError, explain_disk_full
from padflow.core.files import holds, remove_file, write_if_changed
from padflow.core.keys import key_of
from padflow.core.project import LAST_RUN, Project
from padflow.core.workers import Workers
from padflow.project import dvc_files
from padflow.project.checks import check_plugins
from padflow.project.dependencies import CODE_LINKS, DATA_LINK, make_links
from padflow.project.dvc_lock import changed_settings, path_of
from padflow.project.experiment_workspace import complete_from_original
from padflow.project.file_state import state_of
from padflow.project.git import dvc_root
from padflow.project.locking import exclusive
from padflow.project.problems import describe_problems, problems_of
from padflow.project.progress_bar import progress_bar
from padflow.settings.file import load_settings
from padflow.sharing import received
from padflow.stages.context import StageContext
from padflow.stages.planning import first_stale, pending_jobs
from padflow.stages.table import Stage, stages_of
from padflow.store.digests import Digests

GC_THRESHOLD = 50_000

log = logging.getLogger(__name__)

_open: ContextVar["Session | None"] = ContextVar("session", default=None)


@dataclass(frozen=True)
class FlowResult:
    jobs: dict[str, int]
    """how many jobs each stage ran"""
    problems: dict[str, list[str]]
    """`path: reason` of the videos that are failed, truncated or no_face, by status"""


@contextmanager
def open_session(
    project: str | PathLike[str], *, wait_for_copies: bool = False, accept_removals: bool = False
) -> Iterator["Session"]:
    """Lock the project and open a session, or reuse the enclosing one, so that stage flows share the pipeline's."""
    place, outer = Project.at(project), _open.get()
    if outer and outer.project == place:
        yield outer
        return
    with explain_disk_full(), exclusive(place), _fewer_collections():
        session = Session(place, wait_for_copies, accept_removals)
        token = _open.set(session)
        try:
            with closing(session.workers):
                yield session
        except Exception:
            with suppress(PadflowError, OSError):  # which must not hide the first error
                session.finish()  # DVC keeps what was finished, and failed videos often explain the error
            raise
        else:
            session.finish()
            session.log_headline()
        finally:
            _open.reset(token)


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """At Python's own threshold, a quarter of a run on 100,000 stills goes to searching their rows for cycles."""
    before = gc.get_threshold()
    gc.set_threshold(max(before[0], GC_THRESHOLD))
    try:
        yield
    finally:
        gc.set_threshold(*before)


class Session:
    def __init__(self, project: Project, wait_for_copies: bool, accept_removals: bool) -> None:
        self.project, self.settings, self.workers = project, load_settings(project.params), Workers()
        self.jobs: dict[str, int] = {}
        """for each stage that is now up to date, how many jobs it ran"""
        self._options = {"wait_for_copies": wait_for_copies, "accept_removals": accept_removals}
        self._digests = Digests(project)
        self._planned: dict[str, StageContext] = {}
        self._under_dvc = "DVC_STAGE" in os.environ
        self.will_train = self._under_dvc
        """whether the run may go on to training, so that a missing backbone should stop it before any video"""
        self.nested_flows = 0
        complete_from_original(project, self.settings)
        check_plugins(project, self.settings)
        if self.settings.received:
            received.require_as_sent(self.settings, received.sent_settings(project))
        stages = dvc_files.sync(project, self.settings)["stages"].values()
        self.settings = load_settings(project.params)  # an upgrade may have added to them
        watched = {path_of(entry) for stage in stages for entry in (*stage.get("deps", ()), *stage["outs"])}
        self._has_data_link = DATA_LINK in watched
        inputs = [name for name in watched if not name.startswith(("store/", "reports/", CODE_LINKS))]
        self._inputs = [project / name for name in ("params.yaml", *sorted(inputs))]
        self._inputs_before = state_of(self._inputs)

    def stages(self, until: str, *, only_last: bool = False) -> list[Stage]:
        """The stages to run. `only_last` is refused while an earlier stage's results are from other settings."""
        stages = stages_of(self.settings, until)
        if not only_last:
            return stages
        if earlier := [stage for stage in stages[:-1] if stage.name not in self.jobs and not self._under_dvc]:
            changed = {name for names in changed_settings(self.project, self.settings).values() for name in names}
            if stale := first_stale(self.project, self.settings, [stage for stage in earlier if stage.name in changed]):
                raise PadflowError(f"The settings of {stale.name} have changed. Run that first, or use `padflow run`.")
        return stages[-1:]

    def is_up_to_date(self, stages: Sequence[Stage]) -> bool:
        """Whether none of the stages has work to do. If so, they are marked as done, and no flow needs to run."""
        try:
            for stage in stages:
                with progress_bar(f"{stage.name}: checking"):
                    self._planned[stage.name] = context = self.context(stage)
                    if pending_jobs(context) is not None:
                        return False
        except PadflowError:  # the flow will raise it again, so that Prefect records it
            return False
        finally:
            self._digests.checkpoint()
        for stage in stages:
            self.jobs[stage.name] = 0
        log.info("Everything is up to date.")
        return True

    def context(self, stage: Stage) -> StageContext:
        """The stage's context. If `is_up_to_date` has already planned with one, that one is reused."""
        planned = self._planned.pop(stage.name, None)
        return planned or StageContext(self.project, self.settings, stage, self._digests, **self._options)

    def publish(self, context: StageContext, jobs: int) -> Sequence[str]:
        """End a stage whose steps have all run, and return its notices."""
        remove_file(self.project / LAST_RUN)
        output = context.stage.code().output(context)
        context.cache.publish({**output.tables, **{path: make() for path, make in output.pages.items()}})
        dvc_files.mark_for_retry(self.project, context.stage.name, output.needs_retry or context.cache.needs_retry)
        self._digests.checkpoint()
        self.jobs[context.stage.name] = jobs
        context.memo.clear()  # it holds every row, and reference cycles would keep it alive
        return output.notices

    @cached_property
    def dvc_cache(self) -> Path | None:
        from padflow.project import versioning

        return versioning.cache_folder(self.project) if dvc_root(self.project.root) else None

    def result(self) -> FlowResult:
        return FlowResult(dict(self.jobs), problems_of(self.project))

    def finish(self) -> None:
        self._digests.save()
        if not self.jobs:
            return
        make_links(self.project, self.settings)  # a backbone may have been downloaded since the start
        if root := dvc_root(self.project.root):
            self._record_in_dvc(root)
        for line in describe_problems(problems_of(self.project)):
            log.warning(line)

    def log_headline(self) -> None:
        """Log the main result, if this run has brought the results up to date."""
        if self.jobs.keys() & {"evaluate", "report"}:
            from padflow.evaluation.results import RESULTS, read_results
            from padflow.report.headline import headline_text

            log.info(headline_text(read_results(self.project / RESULTS)))

    def _record_in_dvc(self, root: Path) -> None:
        """Record the finished stages as `dvc repro` would have. Under `dvc repro`, only `data.dvc` is left to do."""
        inputs = state_of(self._inputs)
        stages = [] if self._under_dvc else list(self.jobs)
        with_data = not self._under_dvc or ("ingest" in self.jobs and self._has_data_link)

        def stamp() -> bytes:
            records = state_of(self.project / name for name in ("dvc.yaml", "dvc.lock", "data.dvc", CODE_LINKS))
            return key_of(stages, inputs, records, len(list(root.glob(".dvc/cache/files/md5/*")))).encode()

        # DVC takes seconds to find that a large store is as it recorded it, so it is not asked twice.
        if (stages or with_data) and not holds(self.project / LAST_RUN, stamp()):
            from padflow.project import versioning

            inputs_changed_during_run = inputs != self._inputs_before  # DVC would record them as they are now
            stale = stages if inputs_changed_during_run else []
            versioning.commit(self.project, stages, with_data=with_data, stale=stale)
            if not inputs_changed_during_run:
                write_if_changed(self.project / LAST_RUN, stamp())
