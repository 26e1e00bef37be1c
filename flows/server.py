"""The Prefect server that a run talks to: the user's own if one is configured, or else a temporary one.

The temporary one is Prefect's, with its usual database, but runs on a thread here. Left to itself Prefect starts it as
a process with no password, which takes twice as long and outlives a run that is killed.
"""

import contextvars
import gc
import os
import secrets
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from padflow.core.errors import PadflowError
from padflow.core.files import atomic

SQLITE = "sqlite+aiosqlite:///"


class LocalServer(NamedTuple):
    address: str
    password: str
    """as `user:password`"""
    dismiss: Callable[[], None]


@contextmanager
def prefect_server() -> Iterator[Callable[[], None]]:
    """Yield a function to call after the last flow, so that a temporary server stops while other work goes on."""
    with _without_garbage_collection():
        from prefect.settings import get_current_settings
    if url := get_current_settings().api.url:
        check_reachable(url)
        yield lambda: None
    else:
        with local_server(temporary=True) as server:
            yield server.dismiss


@contextmanager
def local_server(*, temporary: bool, port: int = 0) -> Iterator[LocalServer]:
    """Serve on loopback behind a new password. Only a lasting one schedules."""
    with _without_garbage_collection():
        import uvicorn
        from prefect import settings
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.server.api.server import create_app

    _create_database(settings.PREFECT_SERVER_DATABASE_CONNECTION_URL.value())
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise PadflowError(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Choose another.") from None
    # asyncio sets this only on sockets of its own. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, password = f"http://127.0.0.1:{listener.getsockname()[1]}", f"padflow:{secrets.token_urlsafe(16)}"
    updates: dict[Any, Any] = {
        settings.PREFECT_API_URL: f"{address}/api",
        settings.PREFECT_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_API_AUTH_STRING: password,
        settings.PREFECT_SERVER_CORS_ALLOWED_ORIGINS: address,
        settings.PREFECT_SERVER_ANALYTICS_ENABLED: False,
        settings.PREFECT_SERVER_REGISTER_BLOCKS_ON_START: False,
        settings.PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION: False,  # or it imports every Prefect plug-in
        settings.PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED: not temporary,  # automations are for a lasting server
        settings.PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE: 100,  # rather than a transaction per event
        settings.PREFECT_SERVER_UI_API_URL: f"{address}/api",
    }
    with listener, settings.temporary_settings(updates):
        with _without_garbage_collection():
            server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=temporary), log_level="error", lifespan="on"))
            thread = threading.Thread(target=contextvars.copy_context().run, args=(server.run, [listener]), daemon=True)
            thread.start()
            while not server.started:
                if not thread.is_alive():
                    raise PadflowError("Prefect's server did not start; its message is above.")
                time.sleep(0.01)

        def dismiss() -> None:
            APILogWorker.drain_all(timeout=5)
            EventsWorker.drain_all(timeout=5)
            server.should_exit = True

        try:
            yield LocalServer(address, password, dismiss)
        finally:
            dismiss()
            thread.join(timeout=10)


def _create_database(url: str) -> None:
    """Make Prefect's database under another name first: one whose creation was killed cannot be opened again."""
    path = Path(url.removeprefix(SQLITE))
    if not url.startswith(SQLITE) or not path.is_absolute() or path.exists():
        return
    with FileLock(path.with_name("padflow.lock")):
        if path.exists():
            return
        with atomic(path) as draft:
            command = [sys.executable, "-m", "prefect", "server", "database", "upgrade", "--yes"]
            urls = {f"PREFECT_{alias}_DATABASE_CONNECTION_URL": f"{SQLITE}{draft}" for alias in ("SERVER", "API")}
            subprocess.run(command, env=os.environ | urls, check=True, stdout=subprocess.DEVNULL)
            with closing(sqlite3.connect(draft)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the log would not follow the new name


def check_reachable(url: str) -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise PadflowError(
                f"The Prefect server at {url} does not answer ({error}). Start it, or unset PREFECT_API_URL "
                "in the environment and in your Prefect profile so that padflow uses a temporary one."
            )


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Prefect's imports make only objects that last; collecting among them is a sixth of the start-up time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
