"""Names that a receiver cannot trace back, and the sender's private record of who was handed what."""

import hmac
import json
import secrets
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import PurePosixPath

from padflow.core.files import atomic
from padflow.core.project import Project
from padflow.core.records import OK, RAW, SAMPLE_SUBJECT_PREFIX, Video
from padflow.core.spelling import name_key
from padflow.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES
from padflow.sharing.layout import NAMES_PART

KEY_FILE = "handoff.key"
LOG_FILE = "handoffs.jsonl"


class Pseudonyms:
    """Keyed by a secret that stays in the project, so they are the same in each of its handoffs and nowhere else."""

    def __init__(self, project: Project) -> None:
        path = project.state_dir / KEY_FILE
        if not path.exists():
            with atomic(path) as draft:
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_hex(32))
        self._key = path.read_bytes()

    def subject(self, dataset: str, subject: str) -> str:
        prefix = SAMPLE_SUBJECT_PREFIX if subject.startswith(SAMPLE_SUBJECT_PREFIX) else "p"
        return prefix + self._of("subject", dataset, name_key(subject))[:10]

    def video_id(self, video_id: str) -> str:
        raw_id, hyphen, tag = video_id.partition("-")
        return self._of("video", raw_id)[:12] + hyphen + tag

    def video(self, video: Video, *, own_columns: bool) -> Video:
        """The row with no name in it. Reasons go too, since one can quote a file's name."""
        video_id = self.video_id(video.video_id)
        suffix = PurePosixPath(video.path).suffix.lower()
        suffix = suffix if suffix in VIDEO_SUFFIXES or suffix in STILL_SUFFIXES else ""
        return replace(
            video,
            video_id=video_id,
            parent_id=video.parent_id and self.video_id(video.parent_id),
            subject=self.subject(video.dataset, video.subject),
            path=video_id + suffix if video.variant == RAW else video.path,
            boxes=video.boxes and f"{video_id.partition('-')[0]}.boxes",
            reason=video.reason if video.status == OK else f"{video.status} in the sender's project",
            extra=video.extra if own_columns else {},
        )

    def _of(self, *parts: str) -> str:
        return hmac.new(self._key, json.dumps(parts).encode(), "sha256").hexdigest()


def log_handoff(project: Project, destination: str, subjects: set[str], contents: list[str]) -> None:
    entry = {"date": date.today().isoformat(), "to": destination, "with": contents, "subjects": sorted(subjects)}
    with (project.state_dir / LOG_FILE).open("a") as log:
        log.write(json.dumps(entry) + "\n")


def handoffs_of(project: Project, dataset: str, subject: str) -> Iterator[str]:
    """A line for each package made from this folder that has the subject."""
    if (project.state_dir / LOG_FILE).exists():
        pseudonym = Pseudonyms(project).subject(dataset, subject)
        for entry in map(json.loads, (project.state_dir / LOG_FILE).read_text().splitlines()):
            if pseudonym in entry["subjects"]:
                contents = " and ".join(entry["with"]) or "no faces"
                known_as = subject if NAMES_PART in entry["with"] else pseudonym
                yield f"{entry['to']} ({entry['date']}, with {contents}): ask its receiver to forget {known_as}"
