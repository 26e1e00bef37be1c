"""OULU-NPU: `<phone 1-6>_<session 1-3>_<subject 01-55>_<access 1-5>.avi`, with eye positions in a `.txt` beside it.

Access 1 is live, 2 and 3 are prints, 4 and 5 are replays. Subjects 1-20 are train, 21-35 dev and 36-55 test.
"""

import re
from collections.abc import Mapping
from typing import ClassVar

from padflow.core.records import ATTACK, BONA_FIDE, Box, Video
from padflow.datasets.corpus import PRINT, REPLAY, Corpus, boxes
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings

PHONES = tuple(f"phone{number}" for number in range(1, 7))


class OuluNpu(Corpus):
    pattern = r"([1-6])_([1-3])_(0[1-9]|[1-4]\d|5[0-5])_([1-5])"
    example = "Train_files/1_1_01_1.avi"
    counts: ClassVar = {"train": (360, 1440), "dev": (270, 1080), "test": (360, 1440)}
    box_suffix = ".txt"
    protocols: ClassVar = {"1": ("all",), "2": ("all",), "3": PHONES, "4": PHONES}

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        phone, session, subject, access = name.groups()
        return Entry(
            path=path,
            subject=f"oulu-npu-{subject}",
            label=BONA_FIDE if access == "1" else ATTACK,
            attack_type={"1": "", "2": PRINT, "3": PRINT, "4": REPLAY, "5": REPLAY}[access],
            split="train" if int(subject) <= 20 else "dev" if int(subject) <= 35 else "test",
            extra={"camera": f"phone{phone}", "session": session, "access": access},
        )

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.numbered(text, boxes.from_eyes)

    def takes_part(self, video: Video, protocol: str, fold: str) -> bool:
        """Test has only the condition that the protocol holds out, and train and dev have only the others."""
        tested = video.split == "test"
        session = (video.extra["session"] == "3") == tested
        instrument = video.label == BONA_FIDE or (video.extra["access"] in ("3", "5")) == tested
        phone = (video.extra["camera"] == fold) == tested
        return {"1": session, "2": instrument, "3": phone, "4": session and instrument and phone}[protocol]


def create(settings: DatasetSettings) -> OuluNpu:
    return OuluNpu()
