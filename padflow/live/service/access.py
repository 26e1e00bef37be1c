"""Who may use the service."""

import secrets
from ipaddress import ip_address

from fastapi import HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def require_access(request: Request, token: str | None, given: HTTPAuthorizationCredentials | None) -> None:
    if token:
        if not (given and secrets.compare_digest(given.credentials.encode(), token.encode())):
            advice = "Send the service's token, in the header `Authorization: Bearer TOKEN`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
    # A web page can make its visitor's browser call loopback, also under a name of its own (DNS rebinding).
    elif not is_loopback(request.url.hostname or "") or request.headers.get("sec-fetch-site") == "cross-site":
        raise HTTPException(403, "Without a token, the service answers only this machine, as localhost or 127.0.0.1.")
