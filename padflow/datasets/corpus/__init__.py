"""What the adapters of the public research sets share: finding files by name, and comparing with official counts."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from padflow.core.records import LABELS, Box
from padflow.datasets.listing.names import SPLIT_WORDS, some, word
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.tree import Tree, is_video, suffix

# One vocabulary across the sets, so that one filter serves several targets.
PRINT = "print"
REPLAY = "replay"
SCREEN_PHOTO = "screen-photo"


class Corpus(ABC):
    """A dataset whose file names give all its metadata. Files may be anywhere under the root, in any video format."""

    pattern: ClassVar[str]
    """Matches the end of a video's path, in lower case and without its suffix. Its groups identify the video."""
    example: ClassVar[str]
    counts: ClassVar[Mapping[str, tuple[int, int]]]
    """the official numbers of bona fide and attack videos in each split"""
    box_suffix: ClassVar[str] = ".face"

    @abstractmethod
    def describe(self, path: str, name: re.Match[str]) -> Entry: ...

    @abstractmethod
    def boxes(self, text: str) -> Mapping[int, Box]: ...

    def knows(self, path: str) -> bool:
        return self._match(path) is not None

    def entries(self, tree: Tree) -> list[Entry]:
        box_files = defaultdict(list)
        for path in tree.files:
            if suffix(path) == self.box_suffix and (name := self._match(_without_video_suffix(path))):
                box_files[name.groups()].append(path)
        entries: dict[object, Entry] = {}
        copies = []
        for path in filter(is_video, tree.files):
            if re.search(r"(^|/)enroll/|_enroll_", path.lower()):
                tree.ignored.add(path)
            elif name := self._match(path):
                identity = name.groups()
                if identity in entries:
                    tree.ignored.add(path)
                    copies.append(f"{path} (of {entries[identity].path})")
                else:
                    boxes = _nearest(box_files[identity], path)
                    entries[identity] = replace(self.describe(path, name), boxes=boxes)
        if not entries:
            raise tree.error(
                f"{tree.root} holds no video named like {self.example}. "
                f"Mount its disk, or correct the path or the kind under datasets.{tree.name}."
            )
        if copies:
            tree.notify(f"second copies are left out: {some(copies)}.")
        self._compare_counts(list(entries.values()), tree)
        return list(entries.values())

    def _match(self, path: str) -> re.Match[str] | None:
        return re.search(f"(?:^|/)(?:{self.pattern})$", path.lower().rpartition(".")[0])

    def _compare_counts(self, entries: Sequence[Entry], tree: Tree) -> None:
        found = Counter((entry.split, entry.label) for entry in entries)
        differences = [
            f"{split} has {found[split, label]} of {official} {label.replace('_', ' ')} videos"
            for split, numbers in self.counts.items()
            for label, official in zip(LABELS, numbers, strict=True)
            if found[split, label] != official
        ]
        if differences:
            sizes = Counter(entry.subject for entry in entries)
            short = sorted(subject for subject, size in sizes.items() if size < max(sizes.values()))
            who = f" Subjects with fewer videos than the others: {some(short, 6)}." if short else ""
            tree.notify(f"it differs from the official release: {', '.join(differences)}.{who}")


def split_folder(path: str) -> str:
    """The split named by the innermost folder of `path` that names one."""
    folders = [word(folder) for folder in path.split("/")[:-1]]
    return next((SPLIT_WORDS[folder] for folder in reversed(folders) if folder in SPLIT_WORDS), "")


def _without_video_suffix(box_file: str) -> str:
    """Both `clip.face` and `clip.mov.face` belong to `clip.mov`."""
    stem = box_file.rpartition(".")[0]
    return stem if is_video(stem) else box_file


def _nearest(box_files: Sequence[str], video: str) -> str:
    """The box file beside the video, or else the first."""
    folder = video.rpartition("/")[0]
    return min(box_files, key=lambda path: path.rpartition("/")[0] != folder, default="")
