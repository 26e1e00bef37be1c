"""CelebA-Spoof: `Data/<train|test>/<subject>/<live|spoof>/<n>.<jpg|png>`, with `<n>_BB.txt` beside it. No dev split.

`metas/intra_test/<train|test>_label.json` gives 44 numbers for each path. The last is the label, which is taken from
the folder instead. The three before it are the attack's instrument, the light and the environment.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from padflow.core.errors import some
from padflow.core.records import ATTACK, BONA_FIDE, Box
from padflow.datasets.corpus import PAPER_MASK, PRINT, REPLAY, Corpus, boxes, stem
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.tree import Tree
from padflow.media.kinds import STILL
from padflow.settings.datasets import DatasetSettings

LABEL_FILES = ("metas/intra_test/train_label.json", "metas/intra_test/test_label.json")
CONDITIONS = slice(40, 43)
INSTRUMENTS = {
    1: (PRINT, "photo"),
    2: (PRINT, "poster"),
    3: (PRINT, "a4"),
    4: (PAPER_MASK, "face-mask"),
    5: (PAPER_MASK, "upper-body-mask"),
    6: (PAPER_MASK, "region-mask"),
    7: (REPLAY, "pc"),
    8: (REPLAY, "pad"),
    9: (REPLAY, "phone"),
    10: ("3d-mask", "3d-mask"),
}
LIGHTS = {1: "normal", 2: "strong", 3: "back", 4: "dark"}
ENVIRONMENTS = {1: "indoor", 2: "outdoor"}


class CelebaSpoof(Corpus):
    pattern = r"(train|test)/(\d+)/(live|spoof)/(\d+)"
    example = "Data/train/1/live/000001.jpg"
    kind = STILL
    totals: ClassVar = {"files": 625_537, "subjects": 10_177}
    box_suffix = "_bb.txt"
    box_grid = (224, 224)

    def recognises(self, tree: Tree) -> bool:
        """Anyone's photos may be named in this way, so it takes the label files too."""
        return bool(_label_files(tree)) and super().recognises(tree)

    def describe(self, path: str, name: re.Match[str]) -> Entry:
        split, subject, label, _ = name.groups()
        return Entry(
            path=path, subject=f"celeba-spoof-{subject}", label=ATTACK if label == "spoof" else BONA_FIDE, split=split
        )

    def entries(self, tree: Tree) -> list[Entry]:
        entries, conditions = super().entries(tree), _conditions(tree)
        for place, entry in enumerate(entries):
            instrument, light, environment = conditions.get(_identity(entry.path), (0, 0, 0))
            attack_type, name = INSTRUMENTS.get(instrument, ("", ""))
            extra = {"instrument": name, "light": LIGHTS.get(light), "environment": ENVIRONMENTS.get(environment)}
            entries[place] = replace(entry, attack_type=attack_type, extra={k: v for k, v in extra.items() if v})
        if untyped := [entry.path for entry in entries if entry.label == ATTACK and not entry.attack_type]:
            tree.notify(f"these attacks have no type in {' or '.join(LABEL_FILES)}: {some(untyped)}.")
        return entries

    def boxes(self, text: str) -> Mapping[int, Box]:
        return boxes.by_line(text)


def _label_files(tree: Tree) -> list[str]:
    return [path for path in tree.files if path.endswith(LABEL_FILES)]


def _conditions(tree: Tree) -> dict[str, tuple[int, int, int]]:
    conditions = {}
    for file in _label_files(tree):
        try:
            for path, numbers in json.loads((tree.root / file).read_bytes()).items():
                instrument, light, environment = map(int, numbers[CONDITIONS])
                conditions[_identity(path)] = instrument, light, environment
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise tree.error(f"{file} does not give 44 numbers for each path ({error}). Copy it again.") from None
    return conditions


def _identity(path: str) -> str:
    return "/".join(stem(path).lower().split("/")[-4:])


def create(settings: DatasetSettings) -> CelebaSpoof:
    return CelebaSpoof()
