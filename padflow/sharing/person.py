"""Who a subject's name stands for: every raw video that they have had, in any version of the project."""

import hashlib
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from padflow.core.errors import PadflowError, suggest
from padflow.core.files import write_if_changed
from padflow.core.keys import OWNER_LENGTH, key_of
from padflow.core.project import Project
from padflow.core.records import Video
from padflow.core.spelling import name_key

OWNERS_FILE = "owners.json"
NOBODYS = {"", hashlib.sha256().hexdigest()}  # a missing file and an empty one, which anyone can have


@dataclass(frozen=True)
class Person:
    dataset: str
    subject: str
    digests: frozenset[str]
    """of their raw videos"""
    refiled: Sequence[Video] = ()
    """videos that once had their name and now have only another's, which are not counted as theirs"""

    def is_in(self, video: Video) -> bool:
        same_name = (video.dataset, name_key(video.subject)) == (self.dataset, name_key(self.subject))
        return same_name or video.digest in self.digests

    def owns(self, name: str) -> bool:
        """Whether the per-video file `name` was made from one of their videos."""
        return owner_of(name) in self._owners

    @cached_property
    def _owners(self) -> set[str]:
        return {digest[:OWNER_LENGTH] for digest in self.digests}


class Owners:
    """The digests that each subject has had. They outlast the old manifests, under a hash of the subject's name."""

    def __init__(self, project: Project, current: Sequence[Video], past: Sequence[Video]) -> None:
        self._path, self._current, self._videos = project.scratch / OWNERS_FILE, current, [*current, *past]
        saved = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        self._digests = {key: set(digests) for key, digests in saved.items()}
        for dataset, subject, digest in {(video.dataset, video.subject, video.digest) for video in self._videos}:
            self._digests.setdefault(subject_hash(dataset, subject), set()).update({digest} - NOBODYS)

    def find(self, subject: str, datasets: Collection[str]) -> Person:
        found = sorted(name for name in datasets if subject_hash(name, subject) in self._digests)
        if not found:
            known = {video.subject for video in self._videos if video.dataset in datasets}
            hint = suggest(subject, known) if known else "padflow knows a subject once `padflow ingest` has run."
            raise PadflowError(f'No version of this project has a subject "{subject}". {hint}')
        if len(found) > 1:
            raise PadflowError(f'{" and ".join(found)} each have a subject "{subject}". Choose with --dataset.')
        by_name, digests = Person(found[0], subject, frozenset()), self._digests[subject_hash(found[0], subject)]
        still_theirs = {video.digest for video in self._current if by_name.is_in(video)}
        refiled = [video for video in self._current if video.digest in digests and video.digest not in still_theirs]
        digests -= {video.digest for video in refiled}
        spelt = next((video.subject for video in self._videos if by_name.is_in(video)), subject)
        return Person(found[0], spelt, frozenset(digests), refiled)

    def save(self) -> None:
        content = {key: sorted(digests) for key, digests in sorted(self._digests.items())}
        write_if_changed(self._path, json.dumps(content).encode())


def subject_hash(dataset: str, subject: str) -> str:
    return key_of(dataset, name_key(subject))


def owner_of(name: str) -> str:
    """The start of the digest of the raw video behind a per-video file; empty for any other file."""
    owner, underscore, _ = PurePosixPath(name).name.partition("_")
    return owner if underscore and len(owner) == OWNER_LENGTH else ""
