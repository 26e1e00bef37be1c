"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

ProjectOption = Annotated[Path, typer.Option("--project", metavar="DIR", help="The project's folder.")]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Videos at a time. Default: one per core.", show_default=False)
]
HERE = Path()
