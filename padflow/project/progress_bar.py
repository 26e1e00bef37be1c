"""The progress bar, on standard error. Users' text is never read as markup."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from padflow.core.progress import detail_listener, listener
from padflow.project import activity

LOG_EVERY_SECONDS = 30
TELL_EVERY_SECONDS = 1

log = logging.getLogger(__name__)


@contextmanager
def progress_bar(title: str) -> Iterator[None]:
    """Show what `report_progress` is told in this block. A log file gets a line now and then in place of the bar."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()]
    columns += [TextColumn("left"), TimeRemainingColumn()]
    progress = Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=3600
    )
    bar = progress.add_task(title, total=1)
    start = logged = told = time.monotonic()
    description = title
    activity.tell.get()(title)

    def move(fraction: float) -> None:
        nonlocal logged, told
        progress.update(bar, completed=fraction)
        now = time.monotonic()
        if 0 < fraction < 1 and now - told > TELL_EVERY_SECONDS:
            told = now
            line = f"{description}: {fraction:.0%}, about {(now - start) * (1 - fraction) / fraction:.0f} s left"
            activity.tell.get()(line)
            if progress.disable and now - logged > LOG_EVERY_SECONDS:
                logged = now
                log.info(line)

    def describe(detail: str) -> None:
        nonlocal description
        progress.update(bar, description=(description := detail))

    tokens = listener.set(move), detail_listener.set(describe)
    try:
        with progress:
            yield
    finally:
        listener.reset(tokens[0])
        detail_listener.reset(tokens[1])
