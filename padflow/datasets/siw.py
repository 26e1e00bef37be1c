"""SiW: `<Train|Test>/<live|spoof>/<subject>/<subject>-<sensor>-<type>-<medium>-<session>.mov`. It has no dev split.

Type 1 is live, 2 a print and 3 a replay. A few names end in `.m.mov`. A `.face` file beside a video has a line of
`left top right bottom` for each frame.
"""

import re
from collections.abc import Mapping
from typing import ClassVar

from padflow.core.records import ATTACK, BONA_FIDE, Box, Video
from padflow.datasets.corpus import PRINT, REPLAY, Corpus, boxes, split_folder
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings

ATTACK_TYPES = {"1": "", "2": PRINT, "3": REPLAY}
SCREENS = {"1": "ipad-pro", "2": "iphone-7-plus", "3": "asus", "4": "galaxy-s8"}
FIRST_FRAMES = 60


class Siw(Corpus):
    pattern = r"(\d{3})-(\d)-([1-3])-(\d)-(\d+)(?:\.m)?"
    example = "Train/live/003/003-1-1-1-1.mov"
    totals: ClassVar = {"subjects": 165}
    # A fold is named after what it tests on.
    protocols: ClassVar = {"1": ("all",), "2": tuple(SCREENS.values()), "3": (PRINT, REPLAY)}

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        subject, sensor, kind, medium, session = name.groups()
        screen = {"instrument": SCREENS.get(medium, medium)} if ATTACK_TYPES[kind] == REPLAY else {}
        return Entry(
            path=path,
            subject=f"siw-{subject}",
            label=ATTACK if ATTACK_TYPES[kind] else BONA_FIDE,
            attack_type=ATTACK_TYPES[kind],
            split=split_folder(path),
            extra={"camera": f"sensor{sensor}", "medium": medium, "session": session, **screen},
        )

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.by_line(text, boxes.from_corners)

    def takes_part(self, video: Video, protocol: str, fold: str) -> bool:
        """Protocol 2 leaves one screen out and has no prints. Protocol 3 sets prints against replays."""
        tested = video.split == "test"
        if video.label == BONA_FIDE or protocol == "1":
            return True
        if protocol == "2":
            return video.attack_type == REPLAY and (video.extra["instrument"] == fold) == tested
        return (video.attack_type == fold) == tested

    def frame_limit(self, video: Video, protocol: str) -> int | None:
        """Protocol 1 learns from the start of each video, where the face is frontal."""
        return FIRST_FRAMES if protocol == "1" and video.split != "test" else None


def create(settings: DatasetSettings) -> Siw:
    return Siw()
