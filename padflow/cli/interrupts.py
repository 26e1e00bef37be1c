"""Ending on Ctrl-C without a traceback, whichever library's code is running."""

import _thread
import logging
import os
import signal
import sys
import threading
from typing import Any

INTERRUPTED = 130
SHUTDOWN_TIMEOUT_SECONDS = 30

pressed = threading.Event()


def handle_ctrl_c() -> None:
    """Install the handler, unless SIGINT is ignored, as it is for a script's background job."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _stop)


def _stop(*_: object) -> None:
    """Raise KeyboardInterrupt and silence the errors that follow. A second Ctrl-C, or a timeout, exits at once."""
    pressed.set()
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    logging.disable()
    sys.excepthook = threading.excepthook = lambda *_: None  # type: ignore[assignment]
    sys.unraisablehook = _raise_again
    _after(SHUTDOWN_TIMEOUT_SECONDS, lambda: os._exit(INTERRUPTED))
    raise KeyboardInterrupt


def _raise_again(unraisable: Any) -> None:
    """Interrupt again, since Python discards a KeyboardInterrupt raised in a finaliser or an exit handler."""
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        signal.signal(signal.SIGINT, _stop)
        _after(0.05, _thread.interrupt_main)


def _after(seconds: float, call: Any) -> None:
    timer = threading.Timer(seconds, call)
    timer.daemon = True
    try:
        timer.start()
    except RuntimeError:  # the interpreter is shutting down, so there is nothing left to unwind
        os._exit(INTERRUPTED)
