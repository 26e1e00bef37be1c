"""Digests of files, remembered for as long as a file's metadata shows that it is untouched.

Paths may be plain strings, since building a `Path` takes longer than the `stat` call.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from padflow.core.files import write_if_changed
from padflow.core.keys import digest_of, key_of
from padflow.core.project import Project

WORTH_SAVING_SECONDS = 2.0


class Digests:
    def __init__(self, project: Project) -> None:
        self._path = project.state_dir / "digests.json"
        self._known: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads(self._path.read_bytes())
        self._unseen = set(self._known)
        self._changed, self._unsaved_seconds = False, 0.0

    def known(self, path: str | Path) -> str | None:
        """The digest if it is known without reading the file."""
        mark, digest = self._known.get(name := str(path), ("", None))
        found = fingerprint(path)
        self._unseen.discard(name)
        return digest if mark == found else None

    def of(self, path: str | Path) -> str:
        if digest := self.known(path):
            return digest
        start, mark = time.monotonic(), fingerprint(path)  # first, so that a file written meanwhile is read again
        digest = digest_of(Path(path))
        self._known[str(path)] = [mark, digest]
        self._changed = True
        self._unsaved_seconds += time.monotonic() - start
        return digest

    def discard(self, path: Path) -> None:
        self._changed |= bool(self._known.pop(str(path), None))

    def clear(self) -> None:
        self._known, self._changed = {}, True
        self.save()

    def save(self) -> None:
        """Write the digests to disk, without those of files that are gone."""
        for gone in [path for path in self._unseen if not os.access(path, os.F_OK)]:
            self.discard(Path(gone))
        if self._changed:
            write_if_changed(self._path, json.dumps(self._known).encode())
        self._changed, self._unsaved_seconds = False, 0.0

    def checkpoint(self) -> None:
        """Save only if a kill would lose much hashing, since saving is slow in a large project."""
        if self._unsaved_seconds > WORTH_SAVING_SECONDS:
            self.save()


def fingerprint(path: str | Path) -> str:
    """Changes whenever a file or a folder of frames does. ctime catches a copy that keeps size and mtime."""
    stat = os.stat(path)  # noqa: PTH116
    if S_ISDIR(stat.st_mode):
        return key_of([(child.name, fingerprint(child)) for child in sorted(Path(path).iterdir()) if child.is_file()])
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"
