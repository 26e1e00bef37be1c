"""The `padflow` command.

Each command imports what it needs inside its function, so that `padflow --help` answers at once.
"""

import atexit
import gc
import sys
from importlib import import_module

from padflow.cli import interrupts
from padflow.core.errors import PadflowError

# Each module has a Typer `app`, whose commands are listed in this order.
COMMAND_MODULES = ("projects", "pipeline", "summarize", "replay", "metrics", "detect", "sharing")


def main() -> None:
    interrupts.handle_ctrl_c()
    try:
        _run_command()
    except BaseException as error:
        # Libraries turn an interrupt into errors of their own. `watch` takes it as its ordinary end.
        if interrupts.pressed.is_set() and not (isinstance(error, SystemExit) and not error.code):
            print("Stopped. What was finished is kept.", file=sys.stderr)
            sys.exit(interrupts.INTERRUPTED)
        if not isinstance(error, PadflowError | OSError):
            raise
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


def _run_command() -> None:
    import typer

    from padflow.core.environment import prepare_environment

    prepare_environment()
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
    app()
