"""Who a subject's name stands for: every raw video that they have had, in any version of the project."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from padflow.core.errors import PadflowError, suggest
from padflow.core.files import write_if_changed
from padflow.core.keys import GROUP_MARK, OWNER_LENGTH, key_of
from padflow.core.project import Project
from padflow.core.records import NO_CONTENT, Video
from padflow.core.spelling import name_key
from padflow.datasets.listing.changes import former_names

OWNERS_FILE = "owners.json"


@dataclass(frozen=True)
class Person:
    dataset: str
    subject: str
    digests: frozenset[str]
    """of their raw videos"""
    refiled: Sequence[Video] = ()
    """videos that once had their name and now have only another's, which are not counted as theirs"""
    former_datasets: frozenset[str] = frozenset()
    """the names that their dataset has had before"""
    group_digests: frozenset[str] = frozenset()
    """of all videos of any subject under whom one of theirs was ever filed, since a subject's stills share files"""

    @property
    def datasets(self) -> list[str]:
        return [self.dataset, *sorted(self.former_datasets)]

    def has_name(self, dataset: str, subject: str) -> bool:
        return name_key(subject) == name_key(self.subject) and dataset.lower() in map(str.lower, self.datasets)

    def is_in(self, video: Video) -> bool:
        return self.has_name(video.dataset, video.subject) or video.digest in self.digests

    def owns(self, name: str) -> bool:
        """Whether the per-video file `name` was made from one of their videos, or for a group may have been."""
        is_group = PurePosixPath(name).stem.endswith(GROUP_MARK)
        return owner_of(name) in (self._group_owners if is_group else self._owners)

    @cached_property
    def _owners(self) -> set[str]:
        return {digest[:OWNER_LENGTH] for digest in self.digests}

    @cached_property
    def _group_owners(self) -> set[str]:
        return self._owners | {digest[:OWNER_LENGTH] for digest in self.group_digests}


class Owners:
    """The digests that each subject has had. They outlast the old manifests, under a hash of the subject's name."""

    def __init__(self, project: Project, current: Sequence[Video], past: Sequence[Video]) -> None:
        self._path, self._current, self._videos = project.state_dir / OWNERS_FILE, current, [*current, *past]
        saved = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        self._digests = {key: set(digests) for key, digests in saved.items()}
        for dataset, subject, digest in {(video.dataset, video.subject, video.digest) for video in self._videos}:
            self._digests.setdefault(subject_hash(dataset, subject), set()).update({digest} - NO_CONTENT)

    def find(self, subject: str, dataset: str | None, configured: Collection[str]) -> Person:
        """`dataset` may be a present or a former name. `configured` are the datasets in the settings."""
        names = self._dataset_names(configured)
        candidates = [name for name, own in names.items() if dataset in (None, name, *own)]
        digests = {
            name: {digest for key in keys for digest in self._digests[key]}
            for name in candidates
            if (keys := {subject_hash(n, subject) for n in (name, *names[name])} & self._digests.keys())
        }
        if not digests:
            known = {video.subject for video in self._videos if dataset in (None, video.dataset)}
            hint = suggest(subject, known) if known else "padflow knows a subject once `padflow ingest` has run."
            raise PadflowError(f'No version of this project has a subject "{subject}". {hint}')
        if len(digests) > 1:
            raise PadflowError(f'{" and ".join(digests)} each have a subject "{subject}". Choose with --dataset.')
        ((name, own),) = digests.items()
        by_name = Person(name, subject, frozenset(), former_datasets=frozenset(names[name]))
        still_theirs = {video.digest for video in self._current if by_name.is_in(video)}
        refiled = [video for video in self._current if video.digest in own and video.digest not in still_theirs]
        spelt = next((video.subject for video in self._videos if by_name.is_in(video)), subject)
        theirs = frozenset(own - {video.digest for video in refiled})
        near = frozenset(own).union(*(digests for digests in self._digests.values() if not theirs.isdisjoint(digests)))
        return replace(by_name, subject=spelt, digests=theirs, refiled=refiled, group_digests=near)

    def _dataset_names(self, configured: Collection[str]) -> dict[str, set[str]]:
        """Every dataset that there has been, under its latest name, with its earlier ones."""
        present = {video.dataset for video in self._current}
        names: dict[str, set[str]] = {name: set() for name in sorted({*present, *configured})}
        for old in sorted({video.dataset for video in self._videos} - present):
            renamed = former_names([video for video in self._videos if video.dataset == old], self._current)
            names.setdefault(next(iter(renamed), old), set()).update({old} if renamed else ())
        return names

    def save(self) -> None:
        content = {key: sorted(digests) for key, digests in sorted(self._digests.items())}
        write_if_changed(self._path, json.dumps(content).encode())


def subject_hash(dataset: str, subject: str) -> str:
    return key_of(dataset, name_key(subject))


def owner_of(name: str) -> str:
    """The start of the digest of the raw video behind a per-video file; empty for any other file."""
    owner, underscore, _ = PurePosixPath(name).name.partition("_")
    return owner if underscore and len(owner) == OWNER_LENGTH else ""
