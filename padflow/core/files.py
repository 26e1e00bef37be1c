"""Writing files so that a reader, or a run that was killed, never leaves or sees half of one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, with the same suffix, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def holds(path: Path, content: bytes) -> bool:
    """Whether `path` is a file of exactly these bytes."""
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def write_if_changed(path: Path, content: bytes) -> None:
    """Write atomically, but leave an equal file alone so that nobody has to hash it again."""
    if not holds(path, content):
        with atomic(path) as draft:
            draft.write_bytes(content)
