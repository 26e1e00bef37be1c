"""Scheduled runs: a Prefect deployment, served by this process."""

import json
from contextlib import ExitStack, suppress
from typing import Any

from prefect import flow, serve
from prefect.artifacts import create_table_artifact
from prefect.schedules import Cron
from prefect.settings import get_current_settings
from prefect.states import Cancelled, Completed, Failed, State
from prefect.types.entrypoint import EntrypointType
from tzlocal import get_localzone_name

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import METRICS, Project
from padflow.core.records import FAILED
from padflow.flows import versioning
from padflow.flows.checks import check_names
from padflow.flows.display import say
from padflow.flows.locking import BusyError
from padflow.flows.problems import describe_problems
from padflow.flows.run import Outcome, run
from padflow.flows.server import check_reachable, local_server
from padflow.settings.file import load_settings

POLL_SECONDS = 5


@flow(name="padflow-scheduled", persist_result=False)
def scheduled_run(project: str, workers: int | None = None, push: bool = False) -> State[Any]:
    """Bring a padflow project up to date."""
    place = Project.at(project)
    try:
        # The project's lock keeps runs apart. Unlike a slot in Prefect, it is free the moment its holder dies.
        outcome = run(project, workers=workers, wait_for_copies=True)
        _show(place, outcome)
        if push:
            versioning.push(place)
    except BusyError as error:
        return Cancelled(name="Skipped", message=str(error))
    except PadflowError as error:
        return Failed(message=str(error))
    if failed := outcome.problems.get(FAILED):
        return Failed(message="\n".join(["The rest is up to date.", *describe_problems({FAILED: failed})]))
    return Completed(message=f"{sum(outcome.jobs.values())} jobs")


def serve_schedule(project: Project, cron: str, *, workers: int | None, push: bool, port: int) -> None:
    """Run the project on a schedule until this process is stopped."""
    check_names(project, load_settings(project.params))
    if push:
        versioning.require_remote(project)
    try:
        schedule = Cron(cron, timezone=get_localzone_name())
    except ValueError:
        raise PadflowError(f'--cron "{cron}" is not a cron expression. For 02:00 daily, write "0 2 * * *".') from None
    with ExitStack() as stack:
        if url := get_current_settings().api.url:
            check_reachable(url)
            say(f"Using the Prefect server at {url}.")
        else:
            address, password, _ = stack.enter_context(local_server(project, temporary=False, port=port))
            secret = project.state_dir / "prefect.env"
            secret.parent.mkdir(exist_ok=True)
            secret.touch(mode=0o600)
            stack.callback(secret.unlink, missing_ok=True)
            secret.write_text(f"PREFECT_API_URL={address}/api\nPREFECT_API_AUTH_STRING={password}\n")
            say(f"Started a Prefect server at {address}. Its password is in {secret}.")
        deployment: Any = scheduled_run.to_deployment(
            name=f"{''.join(filter(str.isalnum, project.root.name))}-{key_of(str(project.root))[:6]}",
            schedule=schedule,
            parameters={"project": str(project.root), "workers": workers, "push": push},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        say(f'Running {project.root} at "{cron}", {schedule.timezone} time. Stop with Ctrl-C.')
        with suppress(SystemExit):  # how Prefect's runner answers SIGTERM, once it has paused the schedule
            serve(deployment, print_starting_message=False, query_seconds=POLL_SECONDS, prefetch_seconds=0)


def _show(project: Project, outcome: Outcome) -> None:
    """Tables rather than Markdown, so that a file's name stays text."""
    results = json.loads((project / METRICS).read_bytes())["results"]
    tables: dict[str, list[dict[str, Any]]] = {
        "work": [{"stage": stage, "jobs": count} for stage, count in outcome.jobs.items()],
        "metrics": [
            {"protocol": protocol, "attacks": attacks, "model": model}
            | {name: figures.get(name) for name in ("acer", "hter", "auc")}
            for protocol, by_attacks in results.items()
            for attacks, result in by_attacks.items()
            for model, figures in result["models"].items()
        ],
        "problems": [{"status": status, "video": line} for status, lines in outcome.problems.items() for line in lines],
    }
    for name, rows in tables.items():
        if rows:
            create_table_artifact(rows, key=f"padflow-{name}")
