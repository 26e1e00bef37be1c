"""Where padflow's log lines go. Modules log to `logging.getLogger(__name__)`, and a command or a flow shows them."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LOGGER = logging.getLogger("padflow")


class _CallbackHandler(logging.Handler):
    def __init__(self, call: Callable[[int, str], None]) -> None:
        super().__init__()
        self.call = call

    def emit(self, record: logging.LogRecord) -> None:
        self.call(record.levelno, self.format(record))


@contextmanager
def sending_logs(call: Callable[[int, str], None], level: int = logging.INFO) -> Iterator[None]:
    """Within this block, pass each log line and its level to `call`, unless an outer block already does."""
    if any(isinstance(handler, _CallbackHandler) and handler.call is call for handler in LOGGER.handlers):
        yield
        return
    handler, before = _CallbackHandler(call), (LOGGER.level, LOGGER.propagate)
    LOGGER.addHandler(handler)
    LOGGER.setLevel(min(level, LOGGER.level or level))
    LOGGER.propagate = False
    try:
        yield
    finally:
        LOGGER.removeHandler(handler)
        LOGGER.setLevel(before[0])
        LOGGER.propagate = before[1]


def print_log(_level: int, line: str) -> None:
    print(line, file=sys.stderr)  # looked up each time, since a progress bar replaces it


@contextmanager
def logs_silenced(level: int) -> Iterator[None]:
    """Drop records up to `level`, and remove the handler that a library adds by logging to the root logger."""
    before = logging.root.manager.disable
    logging.disable(max(before, level))
    try:
        with root_logger_restored():
            yield
    finally:
        logging.disable(before)


@contextmanager
def root_logger_restored() -> Iterator[None]:
    """Prefect configures the root logger when it is imported, and again when its server starts."""
    root = logging.getLogger()
    level, handlers = root.level, root.handlers[:]
    try:
        yield
    finally:
        root.setLevel(level)
        root.handlers[:] = handlers
