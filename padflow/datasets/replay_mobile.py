"""Replay-Mobile: `<train|devel|test>/<real|attack>/`, with boxes under `faceloc/rect/`.

Live: `client<NNN>_session02_authenticate_<mobile|tablet>_<light>.mov`.
Attack: `attack_client<NNN>_session01_<mattescreen|print>_<fixed|hand>_<mobile|tablet>_<photo|video>_<light>.mov`.

The boxes of the tablet's clips are mirrored against the upright picture, and those of two clips are also upside down.
"""

import re
from collections.abc import Mapping
from typing import ClassVar

from padflow.core.records import ATTACK, BONA_FIDE, Box
from padflow.datasets.corpus import PRINT, REPLAY, SCREEN_PHOTO, Corpus, boxes, split_folder
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings

_UPSIDE_DOWN = re.compile(r"client008_session02_authenticate_tablet_(adverse|controlled)")


class ReplayMobile(Corpus):
    pattern = (
        r"(?:attack_)?client(?P<subject>\d{3})_session0[12]"
        r"_(?:authenticate|(?P<instrument>mattescreen|print)_(?P<support>fixed|hand))"
        r"_(?P<camera>mobile|tablet)(?:_(?P<medium>photo|video))?"
        r"_(?P<light>adverse|controlled|diffuse|direct|lateral|lighton|lightoff)"
    )
    example = "train/real/client001_session02_authenticate_mobile_adverse.mov"
    counts: ClassVar = {"train": (120, 192), "dev": (160, 256), "test": (110, 192)}

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        on_screen = REPLAY if name["medium"] == "video" else SCREEN_PHOTO
        return Entry(
            path=path,
            subject=f"replay-mobile-{name['subject']}",
            label=ATTACK if name["instrument"] else BONA_FIDE,
            attack_type={None: "", "print": PRINT, "mattescreen": on_screen}[name["instrument"]],
            split=split_folder(path),
            boxes_flip="xy" if _UPSIDE_DOWN.search(name[0]) else "x" if name["camera"] == "tablet" else "",
            extra={column: name[column] for column in ("camera", "light", "support", "instrument") if name[column]},
        )

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.numbered_or_not(text)


def create(settings: DatasetSettings) -> ReplayMobile:
    return ReplayMobile()
