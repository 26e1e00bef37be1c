"""The commands as one program, with its own options and its way of showing errors."""

import logging
import sys
from typing import Annotated

import typer

from padflow.cli import deploy, detect, interrupts, metrics, pipeline, pretrain, projects, replay, sharing, summarize
from padflow.core import plugins
from padflow.core.environment import prepare_environment
from padflow.core.errors import PadflowError, explain_missing_package
from padflow.core.logs import LOGGER, print_log, sending_logs
from padflow.core.versions import PACKAGE

# A line of \b keeps the lines of its paragraph as they are.
EPILOG = f"""\b
Examples:
  padflow score pretrained photo.jpg     judge a file, with no project
  padflow serve pretrained               try it with your camera, in a browser
  padflow demo demo                      run everything on sample clips
  padflow init study --data ~/videos     make a project of your own videos
  padflow run --project study            train, evaluate and write the report
  padflow export robust bundle --project study

\b
Models, for `models` in params.yaml, besides your plug-ins and those under `external`:
  {" ".join(plugins.built_in("models"))}
"""

app = typer.Typer(
    epilog=EPILOG, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for module in (projects, pipeline, summarize, replay, metrics, detect, deploy, pretrain, sharing):
    app.add_typer(module.app)


@app.callback(invoke_without_command=True)
def options(
    verbose: Annotated[bool, typer.Option("--verbose", help="Also print the traceback of each error.")] = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """From a folder of face videos to a versioned anti-spoofing dataset, detectors and a report."""
    if version:
        print(f"padflow {PACKAGE}")
        raise typer.Exit
    if verbose:
        LOGGER.setLevel(logging.DEBUG)


def run_command() -> None:
    prepare_environment()
    with sending_logs(print_log):
        try:
            with explain_missing_package():
                app()
        except Exception as error:
            is_expected = isinstance(error, PadflowError | OSError)
            if interrupts.pressed.is_set() or not (is_expected or plugins.culprit(error)):
                raise
            LOGGER.debug("The error in full:", exc_info=True)
            if isinstance(error, PadflowError) or not plugins.culprit(error):
                sys.exit(f"Error: {error}")
            sys.exit(f"Error: {plugins.describe_error(error)}\n`padflow --verbose ...` prints the traceback.")
