"""Videos made from other videos. Each module here is a plug-in with `create(settings) -> Variant`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from padflow.core.records import Source, Video


@dataclass(frozen=True, kw_only=True)
class Planned:
    """One video to make from a parent."""

    tag: str
    """unique among the parent's variants, and safe in a file name: `replay0`, `300kbps`"""
    variant: str
    label: str
    attack_type: str = ""
    recipe: Mapping[str, Any]
    """everything besides the parent that determines its bytes, as JSON values: settings, seed and versions"""
    suffix: str = ".mp4"
    target_kbps: int | None = None


@dataclass(frozen=True)
class Rendered:
    """What is known of a variant only once it is made."""

    drawn: Mapping[str, Any] | None = None
    """the random values behind it, as JSON values"""
    remark: str = ""
    """goes in the row's `reason`, such as a bitrate that the clip could not reach"""


class Variant(Protocol):
    def plan(self, parent: Video) -> Sequence[Planned]:
        """List the variants to make from this video. It is called for every video on every run, so it reads no file."""

    def render(self, source: Source, outputs: Sequence[tuple[Planned, Path]]) -> Sequence[Rendered]:
        """Write some of the planned videos. Each one's bytes are the same whichever others are asked for."""
