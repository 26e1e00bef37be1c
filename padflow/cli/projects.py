"""Commands that make a project."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from padflow.cli.detect import score
from padflow.cli.options import WorkersOption
from padflow.core.errors import PadflowError
from padflow.core.project import REPORT_PAGE, Project
from padflow.core.records import BONA_FIDE, SAMPLE_SUBJECT_PREFIX, Source

app = typer.Typer()

DEMO_KBPS = [10, 20, 40, 80]
"""The sample clips are so small that the usual rates all lie above their own."""

Folder = Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)]


@app.command()
def demo(folder: Folder, workers: WorkersOption = None) -> None:
    """Make a project of sample clips, run everything, and score two pictures."""
    from padflow.flows.run import run
    from padflow.media.samples import write_samples
    from padflow.project.init import init_project

    if not any((folder / "data" / BONA_FIDE).glob(f"{SAMPLE_SUBJECT_PREFIX}*")) and any(folder.glob("*")):
        raise PadflowError(f"{folder} is not empty, and is not an earlier demo. Choose a new folder.")
    if not (folder / "params.yaml").exists():
        write_samples(folder / "data")
        init_project(folder, assignments=[f"variants.bitrate.kbps={DEMO_KBPS}"])
    run(folder, until="report", workers=workers)
    pictures = [str(path) for path in _demo_pictures(folder)]
    print(f"$ {shlex.join(['padflow', 'score', 'pretrained', *pictures])}", flush=True)
    score("pretrained", pictures, workers=1)
    print(Project.at(folder) / REPORT_PAGE)


def _demo_pictures(folder: Path) -> list[Path]:
    """A sample photo, and a simulated replay of it. They show the command, and prove nothing."""
    from padflow.media.faces import AUTO
    from padflow.media.pictures import save_picture
    from padflow.media.samples import sample_photos
    from padflow.settings.simulator import ReplaySettings, Scenes
    from padflow.variants.simulator.clips import simulate_clips
    from padflow.variants.simulator.draws import draw

    photo, replay = folder / "photo.jpg", folder / "replay.jpg"
    if not photo.exists():
        save_picture(sample_photos()[0], photo, quality=95)
    if not replay.exists():
        simulate_clips(
            Source(photo), [(draw(ReplaySettings(devices=("phone",), scenes=Scenes(fill=0)), 0), replay)], AUTO
        )
    return [photo, replay]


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
