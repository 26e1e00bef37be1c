"""The names that people give to labels, splits, subjects and datasets."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from padflow.core.errors import PadflowError
from padflow.core.records import ATTACK, BONA_FIDE

LABEL_WORDS: Mapping[str, str] = {
    **dict.fromkeys(["bonafide", "real", "live", "genuine", "authentic"], BONA_FIDE),
    **dict.fromkeys(["attack", "attacks", "spoof", "spoofs", "spoofed", "spoofing", "fake", "fakes"], ATTACK),
}
SPLIT_WORDS: Mapping[str, str] = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
NO_SUBJECT = frozenset({"", "-", "?", "n/a", "#n/a", "#ref!", "#value!", "#name?", "unknown"})


def folded(name: str) -> str:
    """Normalise a name so that case and spacing do not matter."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def word(text: str) -> str:
    """`Bona fide`, `bona-fide` and `BONA_FIDE` are one word. `-1` stays apart from `1`."""
    return re.sub(r"(?<=.)[_-]", "", folded(text))


def label_words(own: Mapping[str, str]) -> dict[str, str]:
    return {**LABEL_WORDS, **{word(text): label for text, label in own.items()}}


def require_file_names(section: str, names: Iterable[str]) -> None:
    """Refuse names that cannot be part of a file's name on every system."""
    seen: dict[str, str] = {}
    for name in names:
        if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,49}", name):
            raise PadflowError(
                f'{section}: the name "{name}" goes into file names. '
                "Use up to 50 letters, digits, hyphens and underscores, with a letter or digit first."
            )
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise PadflowError(f'{section}: "{other}" and "{name}" differ only by case. Rename one of them.')
