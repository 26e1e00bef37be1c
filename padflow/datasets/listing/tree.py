"""The list of files under a dataset's folder."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from padflow.core.errors import PadflowError, some
from padflow.core.keys import is_hidden
from padflow.media.kinds import Kind, likely_kind
from padflow.media.suffixes import suffix

# Left by archivers, file servers and Windows. Some hold thumbnails, and some cannot be listed.
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "lost+found", "$RECYCLE.BIN", "System Volume Information"})


class Tree:
    """The files of the dataset `name`: sorted paths relative to `root`, with forward slashes, hidden ones left out."""

    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        self.root = root
        self.files: list[str] = []
        self.ordinary: set[str] = set()
        """those of `files` that are no pipe, device or broken link"""
        self.notices: list[str] = []
        self.ignored: set[str] = set()
        """files that the dataset leaves out by design, which need no notice"""
        if not root.is_dir():
            raise self.error(f"there is no folder {root}. Mount its disk, or correct datasets.{name}.path.")
        self._loops: list[str] = []
        self._unnamed: list[str] = []
        self._walk(str(root), "", [os.path.realpath(root)])
        self.files.sort()
        if self._loops:
            self.notify(f"links that lead back to a folder above them are not followed: {some(sorted(self._loops))}.")
        if self._unnamed:
            self.notify(f"names that are not valid UTF-8 are left out: {some(sorted(self._unnamed))}. Rename them.")

    @cached_property
    def media(self) -> dict[str, Kind]:
        """The videos and stills among `files`."""
        root = str(self.root)
        return {path: kind for path in self.files if (kind := likely_kind(f"{root}/{path}"))}

    def notify(self, sentence: str) -> None:
        self.notices.append(f'Dataset "{self.name}": {sentence}')

    def error(self, sentence: str) -> PadflowError:
        return PadflowError(f'Dataset "{self.name}": {sentence}')

    def _walk(self, folder: str, prefix: str, real_folders: Sequence[str]) -> None:
        try:
            with os.scandir(folder) as found:
                children = [c for c in found if not is_hidden(c.name) and c.name not in _SYSTEM_FOLDERS]
        except OSError as error:
            raise self.error(f"{folder} cannot be listed: {error.strerror}. Make it readable, or move it.") from None
        for child in children:
            path = prefix + child.name
            linked = child.is_symlink()
            if not path.isascii() and (printable := os.fsencode(path).decode(errors="replace")) != path:
                self._unnamed.append(printable)
            elif linked and not os.path.exists(child):  # noqa: PTH110 (Path.exists raises where this is False)
                self._broken_link(path)
            elif child.is_dir():
                real = os.path.realpath(child) if linked else f"{real_folders[-1]}/{child.name}"
                if linked and any(Path(above).is_relative_to(real) for above in real_folders):
                    self._loops.append(path)
                else:
                    self._walk(child.path, f"{path}/", [*real_folders, real])
            else:
                self.files.append(path)
                if child.is_file():
                    self.ordinary.add(path)

    def _broken_link(self, path: str) -> None:
        if not suffix(path)[1:2].isalpha():  # most likely a folder on a disk that is not mounted
            target = (self.root / path).readlink()
            raise self.error(f"the link {path} leads to {target}, which is absent. Mount its disk, or remove the link.")
        self.files.append(path)
