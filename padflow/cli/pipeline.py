"""Commands that run the pipeline."""

from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.options import HERE, ProjectOption, WorkersOption
from padflow.core.project import REPORT_PAGE, STAGES, Project

app = typer.Typer()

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
) -> None:
    """Bring the project up to date."""
    run_and_print(project, until, workers)


@app.command()
def status(project: ProjectOption = HERE, workers: WorkersOption = None) -> None:
    """Say what is stale or failed, and what a run would take."""
    from padflow.flows import status
    from padflow.flows.run import default_workers

    for line in status.status(Project.at(project), workers or default_workers()):
        print(line)


def run_and_print(project: Path, until: str, workers: int | None) -> None:
    from padflow.flows.run import run

    run(project, until=until, workers=workers)
    if until == STAGES[-1]:
        print(Project.at(project) / REPORT_PAGE)


def _add_stage_command(stage: str) -> None:
    @app.command(stage, help=STAGE_HELP[stage])
    def command(project: ProjectOption = HERE, workers: WorkersOption = None) -> None:
        from padflow.flows.run import run_stage

        run_stage(project, stage, workers=workers)


for _stage in STAGES:
    _add_stage_command(_stage)
