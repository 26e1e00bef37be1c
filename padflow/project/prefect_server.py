"""The Prefect server that a run talks to: the user's own if one is configured, or else a temporary one.

The temporary one is Prefect's, with the project's own database, but runs on a thread here. Left to itself Prefect
starts it as a process with no password, which outlives a run that is killed.
"""

import contextvars
import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import uvicorn
from prefect import get_client, settings
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

from padflow.core.errors import PadflowError
from padflow.core.logs import root_logger_restored
from padflow.core.project import Project
from padflow.project.prefect_database import DATABASE, mark_created, prefect_home


@contextmanager
def prefect_server(project: Project) -> Iterator[None]:
    """Provide a server for this block, and keep Prefect's log off the terminal, which shows padflow's."""

    def is_about_the_server(record: logging.LogRecord) -> bool:
        return record.name.startswith("uvicorn") and record.levelno >= logging.ERROR

    consoles = [handler for handler in logging.getLogger().handlers if handler.name == "console"]
    for handler in consoles:
        handler.addFilter(is_about_the_server)
    try:
        if url := settings.get_current_settings().api.url:
            check_reachable(url)
            yield
        else:
            with local_server(project, temporary=True):
                yield
    finally:
        for handler in consoles:
            handler.removeFilter(is_about_the_server)


@contextmanager
def local_server(project: Project, *, temporary: bool, port: int = 0) -> Iterator[tuple[str, str]]:
    """Serve on loopback, and yield the address and a new `user:password`. A temporary server runs no schedules."""
    with root_logger_restored():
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
    with listener, prefect_home(project) as home:
        updates[settings.PREFECT_HOME] = home
        updates[settings.PREFECT_SERVER_DATABASE_CONNECTION_URL] = f"sqlite+aiosqlite:///{quote(str(home / DATABASE))}"
        with settings.temporary_settings(updates), temporary_database_interface():
            with root_logger_restored():
                app = create_app(ephemeral=temporary)
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="on"))
            thread = threading.Thread(target=contextvars.copy_context().run, args=(server.run, [listener]), daemon=True)
            thread.start()
            try:
                while not server.started:
                    if not thread.is_alive():
                        raise PadflowError("Prefect's server did not start; its message is above.")
                    time.sleep(0.01)
                mark_created(home)
                yield address, password
            finally:
                APILogWorker.drain_all(timeout=5)
                EventsWorker.drain_all(timeout=5)
                server.should_exit = True
                thread.join(timeout=10)


def check_reachable(url: str) -> None:
    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise PadflowError(
                f"The Prefect server at {url} does not answer ({error}). Start it, or unset PREFECT_API_URL "
                "in the environment and in your Prefect profile so that padflow uses a temporary one."
            )
