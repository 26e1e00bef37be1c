"""Digests of files, remembered for as long as a file's metadata shows that it is untouched."""

import json
import os
from contextlib import suppress
from pathlib import Path
from stat import S_ISDIR

from padflow.core.files import write_if_changed
from padflow.core.keys import digest_of, key_of
from padflow.core.project import Project


class Digests:
    def __init__(self, project: Project) -> None:
        self._path = project.state_dir / "digests.json"
        self._known: dict[str, list[str]] = {}
        self._saved = False
        with suppress(OSError, ValueError):
            self._known = json.loads(self._path.read_bytes())

    def known(self, path: Path) -> str | None:
        """The digest if it is known without reading the file."""
        mark, digest = self._known.get(str(path), ("", None))
        return digest if mark == fingerprint(path) else None

    def of(self, path: Path) -> str:
        if digest := self.known(path):
            return digest
        mark = fingerprint(path)  # before the read, so that a file written meanwhile is read again next time
        digest = digest_of(path)
        self._known[str(path)] = [mark, digest]
        self._saved = False
        return digest

    def discard(self, path: Path) -> None:
        if self._known.pop(str(path), None):
            self._saved = False

    def clear(self) -> None:
        self._known, self._saved = {}, False
        self.save()

    def save(self) -> None:
        """Write them down, less those of files that are gone."""
        if self._saved:
            return
        self._saved = True
        present = {path: entry for path, entry in self._known.items() if os.access(path, os.F_OK)}
        write_if_changed(self._path, json.dumps(present).encode())


def fingerprint(path: Path) -> str:
    """Changes whenever a file or a folder of frames does. ctime catches a copy that keeps size and mtime."""
    stat = path.stat()
    if S_ISDIR(stat.st_mode):
        return key_of([(child.name, fingerprint(child)) for child in sorted(path.iterdir()) if child.is_file()])
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"
