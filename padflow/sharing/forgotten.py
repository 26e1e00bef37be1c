"""The people who have withdrawn, as hashes of their names and of their videos' bytes. Ingest leaves them out.

A name is hashed with that of its dataset, since two datasets can each have a subject "1". So the file also has a line
with the hashes of a few of that dataset's videos, by which the dataset is recognised after it has been renamed.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from padflow.core.files import edit
from padflow.core.keys import key_of
from padflow.core.project import FORGOTTEN, Project
from padflow.core.records import NO_CONTENT, Video
from padflow.sharing.person import Person, subject_hash

HEADER = "# Written by `padflow forget`: a line of hashes per person. Ingest skips their videos. Keep it in git."
DATASET = "dataset"
VIDEOS_PER_DATASET = 16


class Forgotten:
    def __init__(self, project: Project) -> None:
        self._project, path = project, project / FORGOTTEN
        self._lines = path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else [HEADER]
        entries = [words for line in self._lines if not line.startswith("#") and (words := line.split())]
        self._hashes = {word for words in entries if words[0] != DATASET for word in words}
        self._datasets = [(words[1], set(words[2:])) for words in entries if words[0] == DATASET and words[1:]]
        self._former_names: dict[str, set[str]] = {}

    def __contains__(self, video: Video) -> bool:
        """Match by the subject's name, or by the video's content once it has been hashed."""
        by_name = self.has_subject(video.dataset, video.subject)
        return by_name or (bool(self._hashes) and key_of(video.digest) in self._hashes)

    def has_subject(self, dataset: str, subject: str) -> bool:
        names = (dataset, *self._former_names.get(dataset, ())) if self._hashes else ()
        return any(subject_hash(name, subject) in self._hashes for name in names)

    def is_named_in(self, path: str, datasets: Iterable[str]) -> bool:
        names = {*datasets, *(name for name, _ in self._datasets)}
        return any(self.has_subject(name, part) for part in PurePosixPath(path).parts for name in names)

    def without_their_paths(self, notice: str, datasets: Collection[str]) -> str:
        """Redact forgotten subjects from a notice's list of paths, since it goes to the inventory and Prefect's log."""
        pieces = re.split(r"(: |, | and \d+ more|\.$|\. )", notice)
        return "".join("(a forgotten subject's)" if self.is_named_in(piece, datasets) else piece for piece in pieces)

    def recognise_datasets(self, videos: Iterable[Video]) -> None:
        """Learn from hashed videos which names their datasets had when someone was forgotten."""
        for video in videos if self._datasets else ():
            own = key_of(video.digest)
            for name in (name for name, hashes in self._datasets if own in hashes):
                self._former_names.setdefault(video.dataset, set()).add(name)

    def has(self, person: Person) -> bool:
        return self._hashes.issuperset(_hashes_of(person))

    def add(self, person: Person, videos: Sequence[Video]) -> None:
        """`videos` are the project's raw videos."""
        if not self.has(person):
            others = [video for video in videos if video.dataset == person.dataset and not person.is_in(video)]
            self._append([" ".join(_hashes_of(person)), _dataset_line(person.dataset, others)])

    def upgrade(self) -> None:
        """Add the `dataset` lines that padflow 0.1 did not write, with the names that the manifest has."""
        if self._hashes and not self._datasets:
            from padflow.store import tables
            from padflow.store.parquet import DamagedFileError

            with suppress(DamagedFileError):
                videos = tables.read_videos(self._project / tables.RAW_VIDEOS)
                names = sorted({video.dataset for video in videos})
                self._append([_dataset_line(name, [v for v in videos if v.dataset == name]) for name in names])

    def _append(self, lines: Iterable[str]) -> None:
        self._lines += [line for line in lines if line not in self._lines]
        edit(self._project / FORGOTTEN, "\n".join([*self._lines, ""]).encode())


def _hashes_of(person: Person) -> list[str]:
    return [subject_hash(person.dataset, person.subject), *sorted(map(key_of, person.digests))]


def _dataset_line(name: str, videos: Sequence[Video]) -> str:
    hashes = sorted({key_of(video.digest) for video in videos if video.digest not in NO_CONTENT})
    return " ".join([DATASET, name, *hashes[:VIDEOS_PER_DATASET]])
