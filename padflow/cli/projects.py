"""Commands that make a project."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.options import WorkersOption
from padflow.cli.pipeline import run
from padflow.core.errors import PadflowError
from padflow.core.records import BONA_FIDE, SAMPLE_SUBJECT_PREFIX

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)]


@app.command()
def demo(folder: Folder, workers: WorkersOption = None) -> None:
    """Make a project of sample clips and run everything."""
    from padflow.media.samples import write_samples
    from padflow.project.init import init_project

    if not any((folder / "data" / BONA_FIDE).glob(f"{SAMPLE_SUBJECT_PREFIX}*")) and any(folder.glob("*")):
        raise PadflowError(f"{folder} is not empty, and is not an earlier demo. Choose a new folder.")
    if not (folder / "params.yaml").exists():
        write_samples(folder / "data")
        init_project(folder)
    run(folder, workers=workers)


@app.command()
def samples(folder: Folder) -> None:
    """Write only the sample clips."""
    from padflow.media.samples import write_samples

    print(f"{len(write_samples(folder))} sample clips are in {folder}")


@app.command()
def init(
    folder: Folder,
    data: Annotated[Path | None, typer.Option(metavar="PATH", help="A folder of videos, read in place.")] = None,
    assignments: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A dotted key and a YAML value. Repeatable.")
    ] = None,
    package: Annotated[
        Path | None, typer.Option("--from", metavar="PACKAGE", help="Start from a collaborator's handoff.")
    ] = None,
    experiment: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start from the settings of one of the papers' experiments.")
    ] = None,
) -> None:
    """Make a project, with its git and DVC repositories."""
    from padflow.project.init import init_project

    project = init_project(folder, data=data, package=package, experiment=experiment, assignments=assignments or [])
    print(f"Made a project in {project.root}. Its settings are in params.yaml.")
    if not (data or package or experiment):
        print("Put videos in data/<bona_fide|attack>/<subject>/, or list them in data/videos.csv.")
    print(f"Then: padflow run --project {shlex.quote(str(folder))}")
    if not package:
        print("Add --until ingest to look over the videos first.")
