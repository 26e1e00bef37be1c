"""What the terminal shows of a run. It goes to standard error, and users' text is never read as markup."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn, TimeRemainingColumn

from padflow.core.progress import listener

LOG_EVERY_SECONDS = 30

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(text: str) -> None:
    console.print(text)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the fraction done. A log file gets a line now and then in place of the bar."""
    columns = [TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()]
    columns += [TextColumn("left"), TimeRemainingColumn()]
    progress = Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal, speed_estimate_period=3600
    )
    bar = progress.add_task(title, total=1)
    start = logged = time.monotonic()

    def move(fraction: float) -> None:
        nonlocal logged
        progress.update(bar, completed=fraction)
        now = time.monotonic()
        if progress.disable and 0 < fraction < 1 and now - logged > LOG_EVERY_SECONDS:
            logged = now
            say(f"{title}: {fraction:.0%}, about {(now - start) * (1 - fraction) / fraction:.0f} s left")

    with progress:
        yield move


@contextmanager
def listening(move: Callable[[float], None], *, start: float = 0, share: float = 1) -> Iterator[None]:
    """Send the library's progress reports to `move`, as that share of its bar."""
    token = listener.set(lambda fraction: move(start + share * fraction))
    try:
        yield
    finally:
        listener.reset(token)
