"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project's folder.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Videos at a time. Default: one per core.", show_default=False)
]
HERE = Path()

ModelArgument = Annotated[
    str, typer.Argument(metavar="MODEL", help="pretrained, a model of the project, or a bundle's folder.")
]
NamedProject = Annotated[Path | None, typer.Option("--project", metavar="DIR", help="The project's folder. Default: .")]
Protocol = Annotated[str | None, typer.Option(metavar="NAME", help="Of the project's model. Default: the first.")]
Fold = Annotated[str | None, typer.Option(metavar="NAME", help="Of that protocol. Default: the first.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Which of the training runs, from 0. Default: 0.")]
Detector = Annotated[
    str | None, typer.Option(metavar="NAME", help="For pretrained or a bundle: yuface, hub or YuNet's ONNX file.")
]


def say(sentence: str) -> None:
    """To the user, and apart from the results on standard output."""
    typer.echo(sentence, err=True)


def _anchored(backbone: str | None) -> str | None:
    """Settings tell a folder from a name on the hub by its absolute path."""
    return str(Path(backbone).absolute()) if backbone and Path(backbone).is_dir() else backbone


BackboneOption = Annotated[
    str | None,
    typer.Option(metavar="DIR", callback=_anchored, help="For pretrained: a folder with the backbone's files."),
]
