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
ProtocolOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The protocol of the project's model. Default: the first.")
]
FoldOption = Annotated[str | None, typer.Option(metavar="NAME", help="A fold of that protocol. Default: the first.")]
SeedOption = Annotated[int | None, typer.Option(metavar="N", help="Which of the training runs, from 0. Default: 0.")]
DetectorOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="For pretrained or a bundle: yuface, hub or YuNet's ONNX file.")
]
PretrainedDetectorOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="For pretrained: yuface, hub or YuNet's ONNX file.")
]
AutoDetectorOption = Annotated[str, typer.Option(metavar="NAME", help="auto, yuface, hub or YuNet's ONNX file.")]


def say(sentence: str) -> None:
    """Print a message to standard error, which keeps it apart from the results."""
    typer.echo(sentence, err=True)


def _absolute_if_folder(backbone: str | None) -> str | None:
    """Make a folder's path absolute, which is how the settings tell it from a model's name on the hub."""
    return str(Path(backbone).absolute()) if backbone and Path(backbone).is_dir() else backbone


BackboneOption = Annotated[
    str | None,
    typer.Option(
        metavar="DIR", callback=_absolute_if_folder, help="For pretrained: a folder with the backbone's files."
    ),
]
