"""The list of files under a dataset's folder."""

import os
from collections.abc import Sequence
from pathlib import Path

from padflow.core.errors import PadflowError
from padflow.core.keys import is_hidden
from padflow.datasets.listing.names import some
from padflow.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES

# Left by archivers, file servers and Windows. Some hold thumbnails, and some cannot be listed.
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "lost+found", "$RECYCLE.BIN", "System Volume Information"})
_OTHER_MEDIA = frozenset({".heic", ".heif", ".jxl", ".jfif", ".dng", ".cr2", ".nef", ".yuv", ".h264", ".m3u8"})


def suffix(path: str) -> str:
    name = path.rpartition("/")[2]
    return name[name.rindex(".") :].lower() if "." in name else ""


def is_video(path: str) -> bool:
    return suffix(path) in VIDEO_SUFFIXES


def is_still(path: str) -> bool:
    return suffix(path) in STILL_SUFFIXES


def looks_like_media(path: str) -> bool:
    return is_video(path) or is_still(path) or suffix(path) in _OTHER_MEDIA


class Tree:
    """The files of the dataset `name`: sorted paths relative to `root`, with forward slashes, hidden ones left out."""

    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        self.root = root
        self.files: list[str] = []
        self.notices: list[str] = []
        self.ignored: set[str] = set()
        """files that the dataset leaves out by design, which need no notice"""
        if not root.is_dir():
            raise self.error(f"there is no folder {root}. Mount its disk, or correct datasets.{name}.path.")
        self._loops: list[str] = []
        self._unnamed: list[str] = []
        self._walk(root, "", [root.resolve()])
        self.files.sort()
        if self._loops:
            self.notify(f"links that lead back to a folder above them are not followed: {some(sorted(self._loops))}.")
        if self._unnamed:
            self.notify(f"names that are not valid UTF-8 are left out: {some(sorted(self._unnamed))}. Rename them.")

    def notify(self, sentence: str) -> None:
        self.notices.append(f'Dataset "{self.name}": {sentence}')

    def error(self, sentence: str) -> PadflowError:
        return PadflowError(f'Dataset "{self.name}": {sentence}')

    def _walk(self, folder: Path, prefix: str, real_folders: Sequence[Path]) -> None:
        try:
            with os.scandir(folder) as found:
                children = [c for c in found if not is_hidden(c.name) and c.name not in _SYSTEM_FOLDERS]
        except OSError as error:
            raise self.error(f"{folder} cannot be listed: {error.strerror}. Make it readable, or move it.") from None
        for child in children:
            path = prefix + child.name
            linked = child.is_symlink()
            if (printable := os.fsencode(path).decode(errors="replace")) != path:
                self._unnamed.append(printable)
            elif linked and not os.path.exists(child):  # noqa: PTH110 (Path.exists raises where this is False)
                self._broken_link(path)
            elif child.is_dir():
                real = Path(child).resolve() if linked else real_folders[-1] / child.name
                if linked and any(above.is_relative_to(real) for above in real_folders):
                    self._loops.append(path)
                else:
                    self._walk(Path(child), f"{path}/", [*real_folders, real])
            else:
                self.files.append(path)

    def _broken_link(self, path: str) -> None:
        if not suffix(path)[1:2].isalpha():  # most likely a folder on a disk that is not mounted
            target = (self.root / path).readlink()
            raise self.error(f"the link {path} leads to {target}, which is absent. Mount its disk, or remove the link.")
        self.files.append(path)
