"""The `padflow` command.

Each command imports what it needs inside its function, so that `padflow --help` answers at once.
"""

import sys

from padflow.cli import interrupts


def main() -> None:
    interrupts.handle_ctrl_c()
    try:
        from padflow.cli.app import run_command

        run_command()
    except BaseException as error:
        # Libraries turn an interrupt into errors of their own. `watch` takes it as its ordinary end.
        if not interrupts.pressed.is_set() or (isinstance(error, SystemExit) and not error.code):
            raise
        print("Stopped. What was finished is kept.", file=sys.stderr)
        sys.exit(interrupts.INTERRUPTED)
