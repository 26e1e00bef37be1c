"""Writing files so that a reader, or a run that was killed, never leaves or sees half of one."""

import secrets
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_PATTERN = ".draft-" + "[0-9a-f]" * 12


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, with the same suffix, and rename it to `path` on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{secrets.token_hex(6)}{path.suffix}")
    try:
        yield draft
        _even_if_read_only(path, lambda: draft.replace(path))
    finally:
        remove_file(draft)


def remove_file(path: Path) -> None:
    """Delete a file or a link, if there is one."""
    _even_if_read_only(path, lambda: path.unlink(missing_ok=True))


def holds(path: Path, content: bytes) -> bool:
    """Whether `path` is a file of exactly these bytes."""
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def write_if_changed(path: Path, content: bytes) -> None:
    """Write atomically, but leave an equal file alone so that nobody has to hash it again."""
    if not holds(path, content):
        with atomic(path) as draft:
            draft.write_bytes(content)


def edit(path: Path, content: bytes) -> None:
    """`write_if_changed` for a file that the user edits too. It keeps its permissions, and a link stays a link."""
    if not holds(path := path.resolve(), content):
        with atomic(path) as draft:
            draft.write_bytes(content)
            if path.exists():
                shutil.copymode(path, draft)


def _even_if_read_only(path: Path, action: Callable[[], object]) -> None:
    """Windows neither deletes nor replaces a read-only file, and DVC makes the files that it links read-only."""
    try:
        action()
    except PermissionError:
        if path.is_symlink() or not path.is_file():
            raise
        path.chmod(path.stat().st_mode | stat.S_IWRITE)
        action()
