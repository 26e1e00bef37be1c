"""The people who have withdrawn, as hashes of their names and of their videos' bytes. Ingest leaves them out."""

from padflow.core.files import write_if_changed
from padflow.core.keys import key_of
from padflow.core.project import FORGOTTEN, Project
from padflow.core.records import Video
from padflow.sharing.person import Person, subject_hash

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

    def has(self, person: Person) -> bool:
        return self._hashes.issuperset(_hashes_of(person))

    def add(self, person: Person) -> None:
        if not self.has(person):
            write_if_changed(self._path, "\n".join([*self._lines, " ".join(_hashes_of(person)), ""]).encode())


def _hashes_of(person: Person) -> list[str]:
    return [subject_hash(person.dataset, person.subject), *sorted(map(key_of, person.digests))]
