"""Keeping twins in one split, and refusing a fold in which they are not."""

from collections.abc import Iterator, Mapping, Sequence

from padflow.core.errors import PadflowError
from padflow.core.project import SPLITS
from padflow.core.spelling import person
from padflow.datasets.listing.names import folded
from padflow.store.twins import SAME_BYTES, Listed, Twins

Who = tuple[str, str]
"""a dataset and a subject, as the keys of splits.csv spell them"""


def who_is(dataset: str, subject: str) -> Who:
    return folded(dataset), person(subject)


def twin_groups(twins: Sequence[Twins]) -> dict[Who, frozenset[Who]]:
    """For each subject that has a twin, all who are linked to them, directly or not."""
    groups: dict[Who, frozenset[Who]] = {}
    for videos, _ in twins:
        subjects = {who_is(video.dataset, video.subject) for video in videos}
        group = frozenset(subjects).union(*{groups[who] for who in subjects if who in groups})
        groups |= dict.fromkeys(group, group)
    return groups


def require_together(twins: Sequence[Twins], splits: Mapping[str, str], targets: Sequence[str], where: str) -> None:
    """A cross-dataset protocol tests on all of its `targets`, so their twins in the sources are allowed."""
    for first, second, share in _apart(twins, splits, targets):
        remedy = "Remove one of the files" if share == SAME_BYTES else "If they are two people, rename one"
        raise PadflowError(
            f"{first.dataset}/{first.path} is in {splits[first.video_id]} and {second.dataset}/{second.path} is in "
            f"{splits[second.video_id]} ({where}), but they have {share}, so one person would be in two splits. "
            f"{remedy}, or put both subjects in one split: in the dataset if it gives the splits, and otherwise "
            f"in {SPLITS}."
        )


def _apart(
    twins: Sequence[Twins], splits: Mapping[str, str], targets: Sequence[str]
) -> Iterator[tuple[Listed, Listed, str]]:
    for videos, share in twins:
        placed = [video for video in videos if video.video_id in splits and video.dataset not in targets]
        for video in placed:
            if splits[video.video_id] != splits[placed[0].video_id]:
                yield placed[0], video, share
