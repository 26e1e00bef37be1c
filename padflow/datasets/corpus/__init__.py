"""What the adapters of the public research sets share: finding files by name, and comparing with official counts."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from padflow.core.errors import some
from padflow.core.records import LABELS
from padflow.datasets.listing.names import SPLIT_WORDS, word
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.tree import Tree
from padflow.media.kinds import VIDEO, Kind
from padflow.media.suffixes import VIDEO_SUFFIXES, suffix

# One vocabulary across the sets, so that one filter serves several targets.
PRINT = "print"
REPLAY = "replay"
SCREEN_PHOTO = "screen-photo"
PAPER_MASK = "paper-mask"


class Corpus(ABC):
    """A dataset whose file names give all its metadata. Files may be anywhere under the root, in any video format."""

    pattern: ClassVar[str]
    """Matches the end of a video's path, in lower case and without its suffix. Its groups identify the video."""
    example: ClassVar[str]
    kind: ClassVar[Kind] = VIDEO
    counts: ClassVar[Mapping[str, tuple[int, int]]] = {}
    """the official numbers of bona fide and attack videos in each split"""
    totals: ClassVar[Mapping[str, int]] = {}
    """for a set without such counts, its official numbers of `files` and `subjects`, as far as they are known"""
    box_suffix: ClassVar[str] = ".face"
    """how the name of a box file ends, in lower case"""

    @abstractmethod
    def describe(self, path: str, name: re.Match[str]) -> Entry: ...

    def recognises(self, tree: Tree) -> bool:
        """Whether most of the folder's videos are named as in this set."""
        own = [path for path, kind in tree.media.items() if kind == self.kind]
        return 2 * sum(self._match(stem(path)) is not None for path in own) > len(own)

    def entries(self, tree: Tree) -> list[Entry]:
        box_files = defaultdict(list)
        for path in tree.files:
            if path.lower().endswith(self.box_suffix) and (name := self._match(self._boxed_stem(path))):
                box_files[name.groups()].append(path)
        entries: dict[object, Entry] = {}
        copies = []
        for path in (path for path, kind in tree.media.items() if kind == self.kind):
            if re.search(r"(^|/)enroll/|_enroll_", path.lower()):
                tree.ignored.add(path)
            elif name := self._match(stem(path)):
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

    def _match(self, path_stem: str) -> re.Match[str] | None:
        return re.search(f"(?:^|/)(?:{self.pattern})$", path_stem.lower())

    def _boxed_stem(self, box_file: str) -> str:
        """Both `clip.face` and `clip.mov.face` belong to `clip.mov`."""
        rest = box_file[: -len(self.box_suffix)]
        return stem(rest) if suffix(rest) in VIDEO_SUFFIXES else rest

    def _compare_counts(self, entries: Sequence[Entry], tree: Tree) -> None:
        found = Counter((entry.split, entry.label) for entry in entries)
        differences = [
            f"{split} has {found[split, label]} of {official} {label.replace('_', ' ')} videos"
            for split, numbers in self.counts.items()
            for label, official in zip(LABELS, numbers, strict=True)
            if found[split, label] != official
        ]
        sizes = Counter(entry.subject for entry in entries)
        have = {"files": len(entries), "subjects": len(sizes)}
        differences += [f"it has {have[name]} of {n} {name}" for name, n in self.totals.items() if have[name] != n]
        if differences:
            most = max(sizes.values()) if self.counts else 0  # only in those sets does everyone have as many
            short = sorted(subject for subject, size in sizes.items() if size < most)
            who = f" Subjects with fewer videos than the others: {some(short, 6)}." if short else ""
            tree.notify(f"it differs from the official release: {', '.join(differences)}.{who}")


def split_folder(path: str) -> str:
    """The split named by the innermost folder of `path` that names one."""
    folders = [word(folder) for folder in path.split("/")[:-1]]
    return next((SPLIT_WORDS[folder] for folder in reversed(folders) if folder in SPLIT_WORDS), "")


def stem(path: str) -> str:
    return path[: len(path) - len(suffix(path))]


def _nearest(box_files: Sequence[str], video: str) -> str:
    """The box file beside the video, or else the first."""
    folder = video.rpartition("/")[0]
    return min(box_files, key=lambda path: path.rpartition("/")[0] != folder, default="")
