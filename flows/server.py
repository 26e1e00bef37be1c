"""The Prefect server that a run talks to: the user's own if one is configured, or else a temporary one.

The temporary one is Prefect's, with the project's own database, but runs on a thread here. Left to itself Prefect
starts it as a process with no password, which outlives a run that is killed.
"""

import contextvars
import gc
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.flows.prefect_database import CREATED, DATABASE, prefect_home

SQLITE = "sqlite+aiosqlite:///"


class LocalServer(NamedTuple):
    address: str
    password: str
    """as `user:password`"""
    dismiss: Callable[[], None]


@contextmanager
def prefect_server(project: Project) -> Iterator[Callable[[], None]]:
    """Yield a function to call after the last flow, so that a temporary server stops while other work goes on."""
    with _without_garbage_collection():
        from prefect.settings import get_current_settings
    if url := get_current_settings().api.url:
        check_reachable(url)
        yield lambda: None
    else:
        with local_server(project, temporary=True) as server:
            yield server.dismiss


@contextmanager
def local_server(project: Project, *, temporary: bool, port: int = 0) -> Iterator[LocalServer]:
    """Serve on loopback behind a new password. Only a lasting one schedules."""
    with prefect_home(project) as home, _serving(home, temporary, port) as server:
        (home / CREATED).touch()
        yield server


@contextmanager
def _serving(home: Path, temporary: bool, port: int) -> Iterator[LocalServer]:
    with _without_garbage_collection():
        import uvicorn
        from prefect import settings
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker
        from prefect.server.api.server import create_app
        from prefect.server.database.dependencies import temporary_database_interface

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise PadflowError(f"Port {port} cannot be used: {os.strerror(error.errno or 0)}. Choose another.") from None
    # asyncio sets this only on sockets of its own. Without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address, password = f"http://127.0.0.1:{listener.getsockname()[1]}", f"padflow:{secrets.token_urlsafe(16)}"
    updates: dict[Any, Any] = {
        settings.PREFECT_HOME: home,
        settings.PREFECT_SERVER_DATABASE_CONNECTION_URL: f"{SQLITE}{quote(str(home / DATABASE))}",
        settings.PREFECT_SERVER_DATABASE_MIGRATE_ON_START: True,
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
    with listener, settings.temporary_settings(updates), temporary_database_interface():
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
