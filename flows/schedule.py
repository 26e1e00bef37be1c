"""Scheduled runs: a Prefect deployment, served by this process."""

import logging
from contextlib import ExitStack, suppress
from typing import Any

from prefect import flow, serve
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Completed, Failed, State
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import Project
from padflow.core.records import FAILED
from padflow.flows.pipeline import pipeline
from padflow.flows.project_flow import flow_session
from padflow.project import versioning
from padflow.project.checks import check_plugins
from padflow.project.locking import BusyError
from padflow.project.prefect_server import check_reachable, local_server
from padflow.project.problems import describe_problems
from padflow.settings.file import load_settings

POLL_SECONDS = 5

log = logging.getLogger(__name__)


@flow(name="padflow-scheduled", persist_result=False)
def scheduled_run(project: str, workers: int | None = None, push: bool = False) -> State[Any]:
    """Bring a padflow project up to date."""
    try:
        # The project's lock keeps runs apart. Unlike a slot in Prefect, it is free the moment its holder dies.
        with flow_session(project, wait_for_copies=True):
            result = pipeline(project, workers=workers, wait_for_copies=True)
        if push:
            versioning.push(Project.at(project))
    except BusyError as error:
        return Cancelled(name="Skipped", message=str(error))
    except PadflowError as error:
        return Failed(message=str(error))
    if failed := result.problems.get(FAILED):
        return Failed(message="\n".join(["The rest is up to date.", *describe_problems({FAILED: failed})]))
    return Completed(message=f"{sum(result.jobs.values())} jobs")


def serve_schedule(project: Project, cron: str, *, workers: int | None, push: bool, port: int) -> None:
    """Run the project on a schedule until this process is stopped."""
    check_plugins(project, load_settings(project.params))
    if push:
        versioning.require_remote(project)
    try:
        schedule = Cron(cron, timezone=get_localzone_name())
    except ValueError:
        raise PadflowError(f'--cron "{cron}" is not a cron expression. For 02:00 daily, write "0 2 * * *".') from None
    with ExitStack() as stack:
        if url := get_current_settings().api.url:
            check_reachable(url)
            log.info(f"Using the Prefect server at {url}.")
        else:
            address, password = stack.enter_context(local_server(project, temporary=False, port=port))
            secret = project.state_dir / "prefect.env"
            secret.parent.mkdir(exist_ok=True)
            secret.touch(mode=0o600)
            stack.callback(secret.unlink, missing_ok=True)
            secret.write_text(f"PREFECT_API_URL={address}/api\nPREFECT_API_AUTH_STRING={password}\n")
            log.info(f"Started a Prefect server at {address}. Its password is in {secret}.")
        deployment: Any = scheduled_run.to_deployment(
            name=f"{''.join(filter(str.isalnum, project.root.name))}-{key_of(str(project.root))[:6]}",
            schedule=schedule,
            parameters={"project": str(project.root), "workers": workers, "push": push},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        log.info(f'Running {project.root} at "{cron}", {schedule.timezone} time. Stop with Ctrl-C.')
        with suppress(SystemExit):  # how Prefect's runner answers SIGTERM, once it has paused the schedule
            serve(deployment, print_starting_message=False, query_seconds=POLL_SECONDS, prefetch_seconds=0)
