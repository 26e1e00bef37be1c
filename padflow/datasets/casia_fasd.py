"""CASIA-FASD: `<train|test>_release/<subject>/<1-8|HR_1-HR_4>.avi`. It has no dev split.

The subjects' numbers restart in each release, but the people differ.
"""

import re
from collections.abc import Mapping
from typing import ClassVar

from padflow.core.records import ATTACK, BONA_FIDE, Box
from padflow.datasets.corpus import REPLAY, Corpus, boxes
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings

ATTACK_TYPES = {
    **dict.fromkeys(["1", "2", "hr_1"], ""),
    **dict.fromkeys(["3", "4", "hr_2"], "warped-photo"),
    **dict.fromkeys(["5", "6", "hr_3"], "cut-photo"),
    **dict.fromkeys(["7", "8", "hr_4"], REPLAY),
}
CAMERAS = {"low": "low-quality", "normal": "normal-quality", "high": "high-resolution"}


class CasiaFasd(Corpus):
    pattern = r"(train|test)_release/0?([1-9]\d?)/([1-8]|hr_[1-4])"
    example = "train_release/1/HR_1.avi"
    counts: ClassVar = {"train": (60, 180), "test": (90, 270)}

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        release, subject, clip = name.groups()
        quality = "high" if clip.startswith("hr") else "normal" if int(clip) % 2 else "low"
        return Entry(
            path=path,
            subject=f"casia-fasd-{release}-{int(subject):02}",
            label=ATTACK if ATTACK_TYPES[clip] else BONA_FIDE,
            attack_type=ATTACK_TYPES[clip],
            split=release,
            extra={"camera": CAMERAS[quality], "quality": quality},
        )

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.numbered_or_not(text)


def create(settings: DatasetSettings) -> CasiaFasd:
    return CasiaFasd()
