"""What may be said of an address that can hold a password or a token."""

import os
import re

_URL = re.compile(r"([a-z][a-z0-9+.-]*):/+([^/?#;]*)(.*)", re.IGNORECASE | re.DOTALL)


def is_url(text: str) -> bool:
    return "://" in text


def row_name(name: str) -> str:
    """A file's name is kept whole, however much it looks like an address."""
    return shown(name) if is_url(name) else name


def shown(text: str) -> str:
    """A path as it is, and of a URL only its scheme and host: tokens are put in paths as well as in queries."""
    if not is_url(text) and (not re.search(r"[@?]|\w\w:/", text) or os.path.exists(text)):  # noqa: PTH110 (it never raises)
        return text
    url = _URL.match(text.strip())
    if url is None:
        return "the address given"
    scheme, authority, rest = url.groups()
    # A later @ may end a password that holds a slash, and then what looks like the host is part of it.
    host = "" if "@" in rest else authority.rpartition("@")[2]
    return f"{scheme}://{host if re.fullmatch(r'([A-Za-z0-9_.-]+|[][0-9A-Fa-f:]+)(:[0-9]+)?', host) else '...'}"
