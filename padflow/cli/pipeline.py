"""Commands that run the pipeline."""

from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.options import HERE, ProjectOption, WorkersOption
from padflow.core.cores import core_count
from padflow.core.project import REPORT_PAGE, STAGES, Project

app = typer.Typer()

AcceptRemovals = Annotated[bool, typer.Option("--accept-removals", help="Go on although much of a dataset has gone.")]

STAGE_HELP = {
    "ingest": "Stage 1: list, check and split the raw videos.",
    "variants": "Stage 2: simulate attacks, make bitrate copies.",
    "features": "Stage 3: cache summaries and head crops.",
    "train": "Stage 4: train the detectors.",
    "evaluate": "Stage 5: score dev and test, compute the metrics.",
    "report": "Stage 6: write the report and the gallery.",
}


@app.command()
def run(
    project: ProjectOption = HERE,
    until: Annotated[str, typer.Option(metavar="STAGE", help=f"One of {', '.join(STAGES)}.")] = STAGES[-1],
    workers: WorkersOption = None,
    accept_removals: AcceptRemovals = False,
) -> None:
    """Bring the project up to date."""
    run_and_print(project, until, workers, accept_removals=accept_removals)


@app.command()
def status(project: ProjectOption = HERE, workers: WorkersOption = None) -> None:
    """Say what is stale or failed, and what a run would take."""
    from padflow.flows import status

    for line in status.status(Project.at(project), workers or core_count()):
        print(line)


@app.command()
def schedule(
    cron: Annotated[str, typer.Option(metavar="EXPR", help='When, in local time: "0 2 * * *" is 02:00 daily.')],
    project: ProjectOption = HERE,
    push: Annotated[bool, typer.Option("--push", help="Push the store to the DVC remote after each run.")] = False,
    port: Annotated[int, typer.Option(min=0, max=65535, help="For padflow's own Prefect server; 0 is any.")] = 0,
    workers: WorkersOption = None,
) -> None:
    """Run the project on a schedule, until stopped."""
    from padflow.flows.schedule import serve_schedule

    serve_schedule(Project.at(project), cron, workers=workers, push=push, port=port)


def run_and_print(project: Path, until: str, workers: int | None, *, accept_removals: bool = False) -> None:
    from padflow.flows.run import run

    run(project, until=until, workers=workers, accept_removals=accept_removals)
    if until == STAGES[-1]:
        print(Project.at(project) / REPORT_PAGE)


def _add_stage_command(stage: str) -> None:
    @app.command(stage, help=STAGE_HELP[stage])
    def command(project: ProjectOption = HERE, workers: WorkersOption = None) -> None:
        from padflow.flows.run import run_stage

        run_stage(project, stage, workers=workers)


for _stage in STAGES:
    _add_stage_command(_stage)
