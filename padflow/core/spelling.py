"""When two spellings are one name."""

import re
import unicodedata
from functools import lru_cache


@lru_cache(1 << 15)  # a large dataset asks for each subject many times
def name_key(name: str) -> str:
    """Equal for `Ann Lee`, `ann_lee` and `ANN.LEE`. Marks between digits count, so `1_11` is not `11_1`."""
    marked = re.sub(r"[\s_.,'\u2019\u2010-\u2015-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip())
    return re.sub(r"(?<=\D)_|_(?!\d)", "", marked)


@lru_cache(1 << 15)
def person(subject: str) -> str:
    """Equal for subjects that may be one person, such as `Zoë` and `Zoe`, or `007` and `7`. They share a split."""
    return name_key(re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", unpadded(subject))))


def unpadded(subject: str) -> str:
    """Drop leading zeros and a final `.0`, since spreadsheets turn `007` into `7`, and pandas into `7.0`."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0$", "", subject)


def composed(text: str) -> str:
    """Normalise accents to NFC: macOS stores them apart from their letters, and Windows does not."""
    return unicodedata.normalize("NFC", text)
