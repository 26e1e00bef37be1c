"""MSU-MFSD, with a `.face` file of `frame,left,top,right,bottom,...` beside each video. It has no dev split.

Live: `real/real_client0<NN>_<android|laptop>_SD_scene01`.
Attack: `attack/attack_client0<NN>_<android|laptop>_SD_<ipad_video|iphone_video|printed_photo>_scene01`.
"""

import re
from collections.abc import Mapping
from typing import ClassVar

from padflow.core.records import ATTACK, BONA_FIDE, Box
from padflow.datasets.corpus import PRINT, REPLAY, Corpus, boxes
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings

TRAIN_SUBJECTS = frozenset({2, 3, 5, 6, 7, 8, 9, 11, 12, 21, 22, 34, 53, 54, 55})
ATTACK_TYPES = {None: "", "ipad_video": REPLAY, "iphone_video": REPLAY, "printed_photo": PRINT}


class MsuMfsd(Corpus):
    pattern = (
        r"(?:real|(?P<attack>attack))_client(?P<subject>\d{3})_(?P<camera>android|laptop)_sd"
        r"(?(attack)_(?P<instrument>ipad_video|iphone_video|printed_photo))_scene01"
    )
    example = "real/real_client001_android_SD_scene01.mp4"
    counts: ClassVar = {"train": (30, 90), "test": (40, 120)}

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        return Entry(
            path=path,
            subject=f"msu-mfsd-{name['subject']}",
            label=ATTACK if name["attack"] else BONA_FIDE,
            attack_type=ATTACK_TYPES[name["instrument"]],
            split="train" if int(name["subject"]) in TRAIN_SUBJECTS else "test",
            extra={column: name[column] for column in ("camera", "instrument") if name[column]},
        )

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.numbered(text, boxes.from_corners)


def create(settings: DatasetSettings) -> MsuMfsd:
    return MsuMfsd()
