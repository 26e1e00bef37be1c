"""What ingest found, shown before any heavy work: counts, problems and a contact sheet."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from padflow.core.records import FAILED, LABELS, SPLIT_NAMES, TRUNCATED, Fold, Video
from padflow.report.html import render

THUMBNAIL_SIZE = (160, 120)
THUMBNAILS_ACROSS = 8
MOST_SHOWN = 5000


class StoredPreview(NamedTuple):
    thumbnail: str
    """a sheet of thumbnails, relative to the project"""
    has_face: bool
    place: int = 0
    """the index of this video's thumbnail on the sheet"""

    @property
    def corner(self) -> tuple[int, int]:
        row, column = divmod(self.place, THUMBNAILS_ACROSS)
        return column * THUMBNAIL_SIZE[0], row * THUMBNAIL_SIZE[1]


class Problem(NamedTuple):
    kind: str
    video: Video
    detail: str


@dataclass(frozen=True)
class Inventory:
    videos: Sequence[Video]
    previews: Mapping[str, StoredPreview]
    """by video_id, for the videos that could be read"""
    notices: Sequence[str]
    folds: Sequence[Fold]

    @cached_property
    def problems(self) -> list[Problem]:
        found = []
        first_with: dict[str, Video] = {}
        for video in self.videos:
            if video.status in (FAILED, TRUNCATED):
                found.append(Problem(video.status, video, video.reason))
            if video.status == FAILED:
                continue
            if (original := first_with.setdefault(video.digest, video)) is not video:
                where = f"{original.dataset}/{original.path} ({original.label})"
                found.append(Problem("duplicate", video, f"the same bytes as {where}"))
            if not self.previews[video.video_id].has_face:
                found.append(Problem("no face", video, "none in the frames sampled; a later stage checks every frame"))
        return found

    def summary(self) -> str:
        kinds = Counter(problem.kind for problem in self.problems)
        problems = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items())) or "no problems"
        subjects = {(video.dataset, video.subject) for video in self.videos}
        return f"Videos: {len(self.videos)}, subjects: {len(subjects)}; {problems}."

    def page(self, *, cost: str) -> str:
        """A page for `reports/`. It links to the thumbnails, so it holds no face itself."""
        one_in = len(self.videos) // MOST_SHOWN + 1
        return render(
            "inventory.html",
            inventory=self,
            cost=cost,
            subjects=_by_subject(self.videos[::one_in]),
            one_in=one_in,
            counts=self._counts(),
            splits=SPLIT_NAMES,
            labels=LABELS,
            troubled={problem.video.video_id: problem.kind for problem in self.problems},
        ).decode()

    def _counts(self) -> dict[tuple[str, str, str], Counter[tuple[str, str]]]:
        """Usable videos by protocol, fold and dataset, then by split and label."""
        counts: dict[tuple[str, str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
        for fold in self.folds:
            for video in (video for video in self.videos if video.usable and video.video_id in fold.splits):
                counts[fold.protocol, fold.name, video.dataset][fold.splits[video.video_id], video.label] += 1
        return counts


def _by_subject(videos: Sequence[Video]) -> dict[tuple[str, str], list[Video]]:
    groups = defaultdict(list)
    for video in videos:
        groups[video.dataset, video.subject].append(video)
    return dict(sorted(groups.items()))
