"""When two spellings are one name."""

import re
import unicodedata


def name_key(name: str) -> str:
    """Equal for `Ann Lee`, `ann_lee` and `ANN.LEE`. Marks between digits count, so `1_11` is not `11_1`."""
    marked = re.sub(r"[\s_.,'\u2019\u2010-\u2015-]+", "_", unicodedata.normalize("NFKC", name).casefold().strip())
    return re.sub(r"(?<=\D)_|_(?!\d)", "", marked)
