"""The `padflow` command.

Each command imports what it needs inside its function, so that `padflow --help` answers at once.
"""

import atexit
import gc
import sys
from importlib import import_module

import typer

from padflow.core.errors import PadflowError

# Each module has a Typer `app`, whose commands are listed in this order.
COMMAND_MODULES = ("projects", "pipeline", "summarize", "replay", "metrics", "detect", "sharing")


def main() -> None:
    # Libraries such as torch and Prefect make a million objects that last. Searching them for cycles, as they are
    # imported and again at exit, takes a third of a short command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    app = typer.Typer(
        help="From a folder of face videos to a versioned anti-spoofing dataset, detectors and a report.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in COMMAND_MODULES:
        app.add_typer(import_module(f"padflow.cli.{name}").app)
    try:
        app()
    except (PadflowError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
