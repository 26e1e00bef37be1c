"""Detects subject and file names in user-written text that the report would otherwise show."""

import re
import unicodedata
from collections import defaultdict
from itertools import accumulate
from pathlib import PurePosixPath

import pandas as pd

from padflow.core.records import RAW
from padflow.evaluation.runs import people
from padflow.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES

MIN_PEOPLE = 3
"""Text that belongs to fewer people could identify one of them."""

MIN_DIGITS = 3  # subjects are often numbered from 1, and so are sessions and cameras
MIN_LETTERS_INSIDE_A_WORD = 5  # "Ann" is not meant in "channel"

_SUFFIXES = "|".join(map(re.escape, sorted(s for s in VIDEO_SUFFIXES | STILL_SUFFIXES if not s[1:].isdigit())))
_FILE_NAME = re.compile(rf"\S(\.[a-z][a-z0-9]{{1,3}}|{_SUFFIXES})\b", re.IGNORECASE)
_PATH = re.compile(r"\\\S|(?<![\w/])/[^\s\d]|~[\w.-]*/|[^\W\d]\w*/[^/]+/\w")


class PrivateNames:
    """The subjects' names, and those parts of a name or a path that fewer than `MIN_PEOPLE` have.

    So `Lee` of `Ann Lee` is private, but not `client` of `client007`, nor `day` where everyone has a `day.mp4`.
    """

    def __init__(self, videos: pd.DataFrame) -> None:
        raw = videos[videos["variant"] == RAW]
        owners = defaultdict(set)
        for person, subject in dict(zip(people(raw), raw["subject"], strict=True)).items():
            for word in _words(subject):
                if len(word) > 1 and not word.isdigit():
                    owners[word].add(person)
        for person, path in zip(people(raw), map(PurePosixPath, raw["path"]), strict=True):
            for part in (*path.parent.parts, path.stem):
                if not part.isdigit():
                    owners[part].add(person)
        names = {*raw["subject"], *(part for part, own in owners.items() if len(own) < MIN_PEOPLE)}
        names -= {name for name in names if not name or (name.isdigit() and len(name) < MIN_DIGITS)}
        self._keys = {"".join(_words(name)) or name for name in names}
        self._lengths = set(map(len, self._keys))

    def occur_in(self, text: str) -> bool:
        """Whether `text` holds a name, ignoring case, accents and punctuation, or anything like a file name or path."""
        if text in self._keys or _FILE_NAME.search(text) or _PATH.search(text):
            return True
        words = _words(text)
        joined, boundaries = "".join(words), {0, *accumulate(map(len, words))}
        return any(
            {start, start + length} <= boundaries or _counts_inside_a_word(key)
            for length in self._lengths
            for start in range(len(joined) - length + 1)
            if (key := joined[start : start + length]) in self._keys
        )


def _words(text: str) -> list[str]:
    """`ZoëLee_03` gives zoe, lee and 03."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())


def _counts_inside_a_word(key: str) -> bool:
    """Some scripts, such as Chinese, have short names and no spaces between words."""
    return not key.isascii() or (len(key) >= MIN_LETTERS_INSIDE_A_WORD and not key.isdigit())
