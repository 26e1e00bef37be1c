"""The commands' entry point. It runs a flow, and prints padflow's log to standard error but not Prefect's."""

import os
from os import PathLike

from padflow.core.logs import print_log, root_logger_restored, sending_logs
from padflow.project.session import FlowResult, open_session


def run(
    project: str | PathLike[str] = ".",
    *,
    until: str = "report",
    workers: int | None = None,
    accept_removals: bool = False,
    only_last: bool = False,
) -> FlowResult:
    """Run every stage up to `until`, or with `only_last` that stage alone.

    With nothing to do, Prefect is not even imported, unless the user has a Prefect server that should record the run.
    """
    with sending_logs(print_log), open_session(project, accept_removals=accept_removals) as session:
        stages = session.stages(until, only_last=only_last)
        if not os.environ.get("PREFECT_API_URL") and session.is_up_to_date(stages):
            return session.result()
        with root_logger_restored():
            from padflow.flows.pipeline import STAGE_FLOWS, pipeline
            from padflow.project.prefect_server import prefect_server

            root = str(session.project.root)
            with prefect_server(session.project):
                if only_last:
                    return STAGE_FLOWS[until](root, workers, accept_removals)
                return pipeline(root, until, workers, accept_removals)
