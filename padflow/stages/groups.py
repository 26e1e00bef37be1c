"""Which videos share a job and a file. One subject's stills do, since a file for each would swamp DVC and the disk.

A group's key covers all its members, so a new still computes its group again. A group that fails is taken apart, so a
bad still costs only itself.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from padflow.core.keys import GROUP_MARK, owned_name
from padflow.core.records import Video
from padflow.store.result_cache import ResultCache

STILLS_PER_GROUP = 256
"""the largest average size of one subject's groups"""


class Group(NamedTuple):
    videos: Sequence[Video]
    """in an order that their content decides"""
    keys: dict[str, str]
    """the cache keys of its results, by name"""

    def file_stem(self, raw_digest: str, name: str) -> str:
        """`raw_digest` is that of its first member's raw video."""
        return owned_name(raw_digest, self.keys[name]) + (GROUP_MARK if len(self.videos) > 1 else "")

    def title(self, first: str) -> str:
        return f"{first} and {len(self.videos) - 1} more stills" if len(self.videos) > 1 else first


KeysOf = Callable[[Sequence[Video]], dict[str, str]]


def group_stills(videos: Iterable[Video], is_still: Callable[[Video], bool], keys_of: KeysOf) -> list[Group]:
    """Group each subject's stills. A video that is not a still is a group of its own."""
    alone, stills = [], defaultdict(list)
    for video in videos:
        if is_still(video):
            stills[video.dataset, video.subject, video.variant].append(video)
        else:
            alone.append([video])
    parts = [*alone, *(part for own in stills.values() for part in _parts(own))]
    return [Group(part, keys_of(part)) for part in parts]


def split_failed_groups(groups: Iterable[Group], cache: ResultCache, keys_of: KeysOf) -> Iterator[Group]:
    for group in groups:
        # A list, not `any`: reading each entry keeps it from being pruned.
        if len(group.videos) > 1 and [key for key in group.keys.values() if key in cache and cache[key].error]:
            yield from (Group([video], keys_of([video])) for video in group.videos)
        else:
            yield group


def _parts(stills: Sequence[Video]) -> Iterable[list[Video]]:
    """Divide the stills by digest. The number of parts changes only when the number of stills doubles."""
    count, parts = 1 << ((len(stills) - 1) // STILLS_PER_GROUP).bit_length(), defaultdict(list)
    for video in sorted(stills, key=lambda video: (video.digest, video.boxes_digest, str(video.rotation))):
        parts[int(video.digest[:8], 16) % count].append(video)
    return parts.values()
