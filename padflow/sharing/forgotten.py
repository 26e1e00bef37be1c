"""The people who have withdrawn, as hashes of their names and of their videos' bytes. Ingest leaves them out."""

from collections.abc import Iterable

from padflow.core.files import write_if_changed
from padflow.core.keys import key_of
from padflow.core.project import FORGOTTEN, Project
from padflow.core.records import Video
from padflow.datasets.listing.names import folded

HEADER = "# Written by `padflow forget`: a line of hashes per person. Ingest skips their videos. Keep it in git."


class Forgotten:
    def __init__(self, project: Project) -> None:
        self._path = project / FORGOTTEN
        self._lines = self._path.read_text().splitlines() if self._path.exists() else [HEADER]
        self._hashes = {word for line in self._lines if not line.startswith("#") for word in line.split()}

    def __contains__(self, video: Video) -> bool:
        """By name, or under any other name by content once the video is hashed."""
        return bool(self._hashes) and not self._hashes.isdisjoint(
            (subject_hash(video.dataset, video.subject), key_of(video.digest))
        )

    def add(self, dataset: str, subject: str, digests: Iterable[str]) -> None:
        hashes = [subject_hash(dataset, subject), *sorted(key_of(digest) for digest in digests if digest)]
        if not self._hashes.issuperset(hashes):
            write_if_changed(self._path, "\n".join([*self._lines, " ".join(hashes), ""]).encode())


def subject_hash(dataset: str, subject: str) -> str:
    return key_of(dataset, folded(subject))
