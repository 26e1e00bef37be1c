"""Commands for what leaves a project."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from padflow.cli.options import HERE, ProjectOption
from padflow.core.errors import PadflowError
from padflow.core.project import Project

app = typer.Typer()

Destination = Annotated[Path, typer.Argument(metavar="DEST")]


@app.command()
def handoff(
    destination: Destination,
    parts: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PART", help="Add features or videos (both are faces), or your own columns."),
    ] = None,
    remote: Annotated[
        str | None, typer.Option(metavar="URL", help="Push it to this folder or S3 bucket, for `dvc get DEST`.")
    ] = None,
    project: ProjectOption = HERE,
) -> None:
    """Make a package for a collaborator; by default with no faces."""
    from padflow.project.handoff import hand_off

    print(hand_off(Project.at(project), destination, parts or [], remote))


@app.command()
def extract(
    destination: Destination,
    feature: Annotated[str, typer.Option(metavar="NAME", help="A stored feature, such as crops or faces.")] = "crops",
    format: Annotated[Literal["folders", "webdataset"], typer.Option(help="Image folders, or tar shards.")] = "folders",
    parts: Annotated[
        list[str] | None,
        typer.Option("--with", metavar="PART", help="Add your own columns, or names in place of pseudonyms."),
    ] = None,
    protocol: Annotated[
        str | None, typer.Option(metavar="NAME", help="The protocol to split by. Default: the first.")
    ] = None,
    fold: Annotated[
        str | None, typer.Option(metavar="NAME", help="A fold of that protocol. Default: the first.")
    ] = None,
    project: ProjectOption = HERE,
) -> None:
    """Write a feature as PNG files with labels and splits, for other training code."""
    from padflow.project.extract import extract

    print(extract(Project.at(project), destination, feature, format, parts=parts or [], protocol=protocol, fold=fold))


@app.command()
def verify(destination: Destination) -> None:
    """Name any file of a package that is missing or changed."""
    from padflow.sharing import checksums

    if problems := checksums.verify(destination):
        print("\n".join(problems))
        raise PadflowError(f"{destination} is not as it was sent. Fetch it again, or ask its sender.")
    print(f"{destination} is intact.")


@app.command()
def forget(
    subject: Annotated[str, typer.Argument(metavar="SUBJECT")],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[REMOTE]...", help="With --remote: only these DVC remotes.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Remove. Without it, only list.")] = False,
    remote: Annotated[bool, typer.Option("--remote", help="Also from the project's own DVC remotes.")] = False,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Needed if several datasets have this subject.")
    ] = None,
    project: ProjectOption = HERE,
) -> None:
    """Remove all that derives from one person."""
    from padflow.project import forget

    if names and not remote:
        raise PadflowError(f'forget takes one subject. Put quotes around a name with spaces: "{subject} {names[0]}".')
    for line in forget.forget(Project.at(project), subject, dataset=dataset, remotes=names or remote, remove=yes):
        print(line)
