"""Replay-Attack: `<train|devel|test>/real/` and `<split>/attack/<fixed|hand>/`, with boxes under `face-locations/`.

Live: `client<NNN>_session01_webcam_authenticate_<adverse|controlled>_<1|2>.mov`.
Attack: `attack_<print|mobile|highdef>_client<NNN>_session01_<highdef|mobile>_<photo|video>_<adverse|controlled>.mov`,
under both `fixed` and `hand`.
"""

import re
from collections.abc import Mapping
from typing import ClassVar

from padflow.core.records import ATTACK, BONA_FIDE, Box
from padflow.datasets.corpus import PRINT, REPLAY, SCREEN_PHOTO, Corpus, boxes, split_folder
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings


class ReplayAttack(Corpus):
    pattern = (
        r"client(?P<live>\d{3})_session01_webcam_authenticate_(?P<live_light>adverse|controlled)_([12])"
        r"|(?:(?P<support>[^/]+)/)?attack_(?P<instrument>print|mobile|highdef)_client(?P<attacked>\d{3})_session01"
        r"_(highdef|mobile)_(?P<medium>photo|video)_(?P<light>adverse|controlled)"
    )
    example = "train/real/client001_session01_webcam_authenticate_adverse_1.mov"
    counts: ClassVar = {"train": (60, 300), "dev": (60, 300), "test": (80, 400)}

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        subject, split = f"replay-attack-{name['live'] or name['attacked']}", split_folder(path)
        if name["live"]:
            return Entry(path=path, subject=subject, label=BONA_FIDE, split=split, extra={"light": name["live_light"]})
        on_screen = REPLAY if name["medium"] == "video" else SCREEN_PHOTO
        return Entry(
            path=path,
            subject=subject,
            label=ATTACK,
            attack_type=PRINT if name["instrument"] == "print" else on_screen,
            split=split,
            extra={column: name[column] or "" for column in ("light", "support", "instrument")},
        )

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.numbered(text)


def create(settings: DatasetSettings) -> ReplayAttack:
    return ReplayAttack()
