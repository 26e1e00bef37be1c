"""`padflow serve`: the detector as an HTTP service."""

import socket
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import uvicorn

from padflow.core.errors import PadflowError
from padflow.live.pool import Opener, ScoringPool
from padflow.live.service.access import is_loopback
from padflow.live.service.app import create_app
from padflow.live.service.uploads import Limits

SHORTEST_TOKEN = 8
SHUTDOWN_SECONDS = 10


def serve(
    opener: Opener,
    *,
    host: str,
    port: int,
    token: str | None,
    limits: Limits,
    workers: int | None,
    certificate: tuple[Path, Path | None] | None,
    say: Callable[[str], None],
) -> None:
    """Run until SIGINT or SIGTERM. `certificate` is a PEM file and that of its key, for HTTPS."""
    if token and (len(token) < SHORTEST_TOKEN or not (token.isascii() and token.isprintable()) or " " in token):
        raise PadflowError(f"The token must be at least {SHORTEST_TOKEN} ASCII characters, with no spaces.")
    with _listening(host, port, token) as listener, closing(ScoringPool(opener, workers)) as pool:
        config = uvicorn.Config(
            create_app(pool, pool.warm_up(), token, limits),
            log_level="warning",  # which also leaves out the log of requests
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            ssl_certfile=certificate[0] if certificate else None,
            ssl_keyfile=certificate[1] if certificate else None,
        )
        try:
            config.load()
        except OSError as error:
            raise PadflowError(f"--ssl-certfile and --ssl-keyfile give no certificate and key: {error}") from None
        address, port = listener.getsockname()[:2]
        shown = f"[{address}]" if listener.family == socket.AF_INET6 else address
        say(f"Serving on {'https' if certificate else 'http'}://{shown}:{port} with {pool.size} workers.")
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int, token: str | None) -> socket.socket:
    if not token and not is_loopback(host):
        raise PadflowError(
            f'Other machines may reach "{host}", so it needs a token. Set PADFLOW_TOKEN to a secret of your own.'
        )
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise PadflowError(f"Cannot listen on port {port} of {host}: {error.strerror}. Try another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets of its own making
    return listener
