"""Finding a person's name in the files that padflow did not write."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from padflow.core.errors import PadflowError
from padflow.core.keys import is_hidden
from padflow.core.spreadsheet import texts_of_workbook
from padflow.media.suffixes import STILL_SUFFIXES, VIDEO_SUFFIXES

LARGEST_SEARCHED_BYTES = 64_000_000
ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp1252")


def name_pattern(subject: str) -> re.Pattern[str]:
    """Matches the name as a whole word, in any letter case and with any marks between its parts."""
    parts = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", subject)) or [subject]
    return re.compile(r"(?<![^\W_])" + r"[\W_]{0,2}".join(map(re.escape, parts)) + r"(?![^\W_])", re.IGNORECASE)


def mentions(path: Path, pattern: re.Pattern[str], encodings: Iterable[str] = ()) -> bool:
    """Whether the text of a file has the name. Pictures, videos and very large files are not read."""
    with suppress(OSError, PadflowError):
        is_media = path.suffix.lower() in VIDEO_SUFFIXES | STILL_SUFFIXES
        if not is_media and path.is_file() and path.stat().st_size <= LARGEST_SEARCHED_BYTES:
            content = path.read_bytes()
            sheets = texts_of_workbook(content, path.name).values()
            texts = sheets or (content.decode(encoding, "replace") for encoding in (*ENCODINGS, *encodings))
            return any(pattern.search(unicodedata.normalize("NFC", text)) for text in texts)
    return False


def files_that_mention(
    pattern: re.Pattern[str], folders: Iterable[Path], is_skipped: Callable[[Path], bool], encodings: Sequence[str]
) -> Iterator[Path]:
    """By their names or their text. Hidden folders and Python environments are passed over."""
    for top in dict.fromkeys(folders):
        for parent, children, names in os.walk(top):
            children[:] = sorted(n for n in children if not is_hidden(n) and not Path(parent, n, "pyvenv.cfg").exists())
            for path in (Path(parent, name) for name in sorted(names)):
                if not is_skipped(path) and (
                    pattern.search(str(path.relative_to(top))) or mentions(path, pattern, encodings)
                ):
                    yield path
