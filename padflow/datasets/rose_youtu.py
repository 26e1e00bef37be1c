"""ROSE-Youtu: `<subject>/<G|Ps|Pq|Vl|Vm|Mc|Mf|Mu>_*.mp4`. G is genuine, P a print, V a replay and M a paper mask.

The full names go on with `<T|NT>_<camera>_<g|wg>_`: talking or not, the phone, and with glasses or without.
Its splits are not in the names, so they come from folders called train and test, if there are any.
"""

import re

from padflow.core.records import ATTACK, BONA_FIDE
from padflow.datasets.corpus import PAPER_MASK, PRINT, REPLAY, Corpus, split_folder
from padflow.datasets.listing.plugin import Entry
from padflow.settings.datasets import DatasetSettings

ATTACK_TYPES = {"g": "", "p": PRINT, "v": REPLAY, "m": PAPER_MASK}
_CONDITIONS = re.compile(r"(?P<talking>n?t)_(?P<camera>[^_]+)_(?P<glasses>w?g)_")


class RoseYoutu(Corpus):
    pattern = r"(\d+)/(g|ps|pq|vl|vm|mc|mf|mu)_([^/]+)"
    example = "2/G_NT_5s_g_E_2_1.mp4"

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        subject, code, rest = name.groups()
        attack_type = ATTACK_TYPES[code[0]]
        extra = {"instrument": code.capitalize()} if attack_type else {}
        if known := _CONDITIONS.match(rest):
            talking, glasses = ("yes" if len(known[column]) == 1 else "no" for column in ("talking", "glasses"))
            extra |= {"camera": known["camera"], "talking": talking, "glasses": glasses}
        return Entry(
            path=path,
            subject=f"rose-youtu-{int(subject):02}",
            label=ATTACK if attack_type else BONA_FIDE,
            attack_type=attack_type,
            split=split_folder(path),
            extra=extra,
        )


def create(settings: DatasetSettings) -> RoseYoutu:
    return RoseYoutu()
