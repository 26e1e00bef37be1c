"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project's folder.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Videos at a time. Default: one per core.", show_default=False)
]
HERE = Path()


def _anchored(backbone: str | None) -> str | None:
    """Settings tell a folder from a name on the hub by its absolute path."""
    return str(Path(backbone).absolute()) if backbone and Path(backbone).is_dir() else backbone


BackboneOption = Annotated[
    str | None,
    typer.Option(metavar="DIR", callback=_anchored, help="For pretrained: a folder with the backbone's files."),
]
