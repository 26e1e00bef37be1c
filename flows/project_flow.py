"""The setup that all of padflow's flows share: a Prefect server, the project's session, logs and artifacts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.context import FlowRunContext, TaskRunContext
from prefect.runtime import flow_run
from prefect.settings import get_current_settings
from prefect.utilities.callables import get_call_parameters

from padflow.core.logs import print_log, sending_logs
from padflow.project.prefect_server import prefect_server
from padflow.project.session import Session, open_session
from padflow.tasks.artifacts import create_artifacts, log_to_prefect

SESSION_OPTIONS = ("wait_for_copies", "accept_removals")


class ProjectFlow(Flow[..., Any]):
    """A flow that starts its own server when it is called outside of any flow and none is configured.

    Prefect would start one with no password, on the user's own database, even when there is nothing to do.
    """

    def __init__(self, fn: Any, **options: Any) -> None:
        super().__init__(fn, flow_run_name=_run_name, persist_result=False, **options)

    def __call__(self, *args: Any, return_state: bool = False, wait_for: Any = None, **kwargs: Any) -> Any:
        options = {"return_state": return_state, "wait_for": wait_for}
        if FlowRunContext.get() or TaskRunContext.get() or get_current_settings().api.url:
            return super().__call__(*args, **options, **kwargs)
        given = get_call_parameters(self.fn, args, kwargs)
        own = {name: given[name] for name in SESSION_OPTIONS if name in given}
        with sending_logs(print_log), open_session(given["project"], **own) as session:
            stages = session.stages(given.get("until", self.name), only_last="until" not in given)
            if not return_state and session.is_up_to_date(stages):
                return session.result()
            with prefect_server(session.project):
                return super().__call__(*args, **options, **kwargs)


@contextmanager
def flow_session(project: str | Path, **options: bool) -> Iterator[Session]:
    """Open the project's session, log to Prefect, and create the run's artifacts even if the flow fails."""
    with sending_logs(log_to_prefect), open_session(project, **options) as session:
        session.nested_flows += 1
        try:
            yield session
        finally:
            session.nested_flows -= 1
            if not session.nested_flows:  # the stages of a pipeline leave this to the pipeline
                create_artifacts(session.project, session.result())


def _run_name() -> str:
    return f"{Path(flow_run.parameters.get('project', '.')).expanduser().resolve().name}: {flow_run.flow_name}"
