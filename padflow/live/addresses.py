"""Redacts addresses, which can hold a password or a token."""

import os
import re

_URL = re.compile(r"([a-z][a-z0-9+.-]*):/+([^/?#;]*)(.*)", re.IGNORECASE | re.DOTALL)


def is_url(text: str) -> bool:
    return "://" in text


def row_name(name: str) -> str:
    """Redact a URL, but keep a file's name whole even if it looks like an address."""
    return shown(name) if is_url(name) else name


def shown(text: str) -> str:
    """Return a path unchanged, and only the scheme and host of a URL, whose path or query may hold a token."""
    if not is_url(text) and (not re.search(r"[@?]|\w\w:/", text) or os.path.exists(text)):  # noqa: PTH110 (it never raises)
        return text
    url = _URL.match(text.strip())
    if url is None:
        return "the address given"
    scheme, authority, rest = url.groups()
    # A later @ may end a password that holds a slash, and then what looks like the host is part of it.
    host = "" if "@" in rest else authority.rpartition("@")[2]
    return f"{scheme}://{host if re.fullmatch(r'([A-Za-z0-9_.-]+|[][0-9A-Fa-f:]+)(:[0-9]+)?', host) else '...'}"
