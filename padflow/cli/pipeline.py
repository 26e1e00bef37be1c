"""Commands that run the pipeline."""

from typing import Annotated

import typer

from padflow.cli.options import HERE, ProjectOption, WorkersOption
from padflow.core.cores import core_count
from padflow.core.project import REPORT_PAGE, Project
from padflow.stages.table import STAGES, Stage

app = typer.Typer()

AcceptRemovals = Annotated[bool, typer.Option("--accept-removals", help="Go on although much of a dataset has gone.")]


@app.command()
def run(
    project: ProjectOption = HERE,
    until: Annotated[str, typer.Option(metavar="STAGE", help=f"One of {', '.join(STAGES)}.")] = "report",
    workers: WorkersOption = None,
    accept_removals: AcceptRemovals = False,
) -> None:
    """Bring the project up to date."""
    from padflow.flows.run import run

    run(project, until=until, workers=workers, accept_removals=accept_removals)
    if until == "report":
        print(Project.at(project) / REPORT_PAGE)


@app.command()
def status(project: ProjectOption = HERE, workers: WorkersOption = None) -> None:
    """Say what is stale or failed, and what a run would take."""
    from padflow.project import status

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


def _add_stage_command(number: int, stage: Stage) -> None:
    @app.command(stage.name, help=f"Stage {number}. {stage.summary}")
    def command(project: ProjectOption = HERE, workers: WorkersOption = None) -> None:
        from padflow.flows.run import run

        run(project, until=stage.name, workers=workers, only_last=True)


for _number, _stage in enumerate(STAGES.values(), 1):
    _add_stage_command(_number, _stage)
