"""How the datasets differ from an earlier list of their videos. Videos are recognised by content."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from padflow.core.errors import PadflowError, first_lines
from padflow.core.records import NO_CONTENT, Video

MOST_REMOVED_SHARE = 0.2
FEWEST_REMOVED = 3


def former_names(before: Sequence[Video], now: Sequence[Video]) -> dict[str, str]:
    """For each dataset that was renamed, the name under which most of its videos were listed."""
    homes = defaultdict(set)
    for video in before:
        homes[video.digest].add(video.dataset)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for video in (video for video in now if video.digest not in NO_CONTENT):
        own = homes.get(video.digest, set())
        counts[video.dataset].update([video.dataset] if video.dataset in own else sorted(own))
    names = {dataset: own.most_common(1)[0][0] for dataset, own in counts.items() if own}
    # A dataset that only took over a few videos of another, which is still there, is not that one.
    return {new: old for new, old in names.items() if new != old and counts[new][old] >= counts[old][old]}


def require_few_removals(
    before: Sequence[Video], now: Sequence[Video], datasets: Collection[str], renamed: Mapping[str, str]
) -> None:
    """Stop if much of a dataset has gone at once, which is more often a disk that is not mounted than a decision.

    A video that was moved or changed is not gone, and neither is a dataset that was taken out of the settings.
    """
    digests = {video.digest for video in now}
    for dataset in sorted(datasets):
        paths = {video.path for video in now if video.dataset == dataset and video.digest}
        had = [video for video in before if video.dataset == renamed.get(dataset, dataset) and video.digest]
        gone = [video.path for video in had if video.digest not in digests and video.path not in paths]
        if len(gone) >= FEWEST_REMOVED and len(gone) > MOST_REMOVED_SHARE * len(had):
            heading = f'{len(gone)} of the {len(had)} videos of dataset "{dataset}" are gone:'
            advice = (
                "Nothing was removed from the store. Mount their disk or bring them back. "
                "If they are meant to go, use `padflow run --accept-removals`."
            )
            raise PadflowError("\n".join([*first_lines(heading, gone), advice]))
