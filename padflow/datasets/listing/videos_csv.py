"""A folder dataset that `videos.csv` describes."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

from padflow.core.errors import PadflowError, some
from padflow.core.records import BONA_FIDE
from padflow.core.spelling import composed, name_key
from padflow.core.spreadsheet import SAVE_AS_UTF_8, Row, Sheet, read_sheet
from padflow.datasets.listing.names import LABEL_WORDS, NO_SUBJECT, SPLIT_WORDS, folded, label_words, word
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.tree import Tree
from padflow.settings.datasets import DatasetSettings

COLUMNS = ("path", "subject", "label", "attack_type", "split", "rotation")
ALIASES = {
    **dict.fromkeys(["file_path", "filepath", "video_path", "file_name", "filename", "file", "video"], "path"),
    **dict.fromkeys(["subject_id", "subjectid", "person", "person_id", "participant", "participant_id"], "subject"),
    **dict.fromkeys(["partition", "subset", "set"], "split"),
    "class": "label",
    **dict.fromkeys(["attacktype", "spoof_type"], "attack_type"),
}
# What spreadsheets write for a missing value. It is not applied to subjects, who may be named `NA` or `None`.
_BLANKS = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "none", "null"})
_NO_ATTACK = frozenset({"", "0", *(text for text, label in LABEL_WORDS.items() if label == BONA_FIDE)})


def read_table(tree: Tree, table: str, settings: DatasetSettings) -> Sheet:
    key = f"datasets.{tree.name}.encoding"
    remedy = f"{SAVE_AS_UTF_8} Or set {key} to its code page, such as cp1252, cp1250, cp1251, gbk or cp932."
    read = partial(read_sheet, tree.root / table, ["path"], aliases=ALIASES, remedy=remedy)
    sheets = {}
    for encoding in (None, settings.encoding) if settings.encoding else ():
        with suppress(PadflowError):
            sheets[encoding] = read(encoding=encoding)
    if None in sheets and sheets[None] != sheets.get(settings.encoding):  # it was saved again since that was set
        raise tree.error(f"{table} is valid UTF-8, but {key} is {settings.encoding}. Set that to null. {SAVE_AS_UTF_8}")
    return sheets.get(settings.encoding) or read(encoding=settings.encoding)


def entries_by_table(tree: Tree, table: str, settings: DatasetSettings) -> list[Entry]:
    sheet = read_table(tree, table, settings)
    for column, meant in ((column, meant) for column in sheet.columns for meant in COLUMNS):
        if meant not in sheet.columns and _is_near_miss(column, meant):
            raise tree.error(
                f'{table} has a column "{column}" but none called "{meant}". '
                "Correct the name, or if it means something else, give it one that differs more."
            )
    if "subject" not in sheet.columns and settings.subjects == "given":
        raise tree.error(
            f'{table} has no column "subject", so one person could end up in both train and test. Add it, with one '
            f"name per person. If no person is in two videos, set datasets.{tree.name}.subjects to one-per-video."
        )
    if "label" not in sheet.columns and not settings.default_label:
        raise tree.error(
            f'{table} has no column "label". Add it, with bona_fide or attack in each row. '
            f"If all the videos are bona fide, set datasets.{tree.name}.default_label to bona_fide."
        )
    if not sheet.rows:
        raise tree.error(f"{table} has a header but no rows. Add a row for each video.")
    reader = _RowReader(tree, table, settings)
    listed: dict[str, tuple[int, Entry]] = {}
    repeated = []
    for row in sheet.rows:
        entry = reader.entry(row)
        line, first = listed.setdefault(entry.path, (row.line, entry))
        if replace(first, subject=name_key(first.subject)) != replace(entry, subject=name_key(entry.subject)):
            raise reader.error(row, f"{entry.path} is also on line {line}, with other values. Keep one of the two.")
        if line != row.line:
            repeated.append(entry.path)
    if repeated:
        tree.notify(f"these videos are listed more than once in {table}, and are used once: {some(repeated)}.")
    entries = [entry for _, entry in listed.values()]
    if typed := [e.path for e in entries if e.label == BONA_FIDE and word(e.attack_type) not in _NO_ATTACK]:
        tree.notify(f"{table} gives an attack type to these bona fide videos: {some(typed)}. Check their labels.")
    return entries


class _RowReader:
    def __init__(self, tree: Tree, table: str, settings: DatasetSettings) -> None:
        self.tree, self.table, self.settings = tree, table, settings
        self.labels = label_words(settings.labels)
        self.on_disk = defaultdict(list)
        for path in {*tree.files, *(path.rpartition("/")[0] for path in tree.files)}:
            self.on_disk[composed(path).casefold()].append(path)

    def error(self, row: Row, sentence: str) -> PadflowError:
        return self.tree.error(f"{self.table} line {row.line}: {sentence}")

    def entry(self, row: Row) -> Entry:
        path, label = self._path(row), self._label(row)
        return Entry(
            path=path,
            subject=self._subject(row, path),
            label=label,
            attack_type=_value(row, "attack_type"),
            split=self._split(row),
            rotation=self._rotation(row),
            extra={name: value for name, value in row.items() if name not in COLUMNS},
        )

    def _path(self, row: Row) -> str:
        """The name on disk, which may differ from the table's in case or in how its accents are encoded."""
        path = posixpath.normpath(row["path"].replace("\\", "/"))
        if path == ".":
            raise self.error(row, "the path is empty. Fill it in, or delete the row.")
        for root in (self.tree.root, Path(os.path.realpath(self.tree.root))) if Path(path).is_absolute() else ():
            path = path.removeprefix(f"{root.as_posix()}/")
        if re.match(r"/|\.\.(/|$)|[A-Za-z]:/", path):
            raise self.error(
                row, f"{row['path']} is outside {self.tree.root}. Put it, or a link to it, there and give that path."
            )
        candidates = self.on_disk.get(composed(path).casefold(), [])
        if len(candidates) > 1:
            candidates = [name for name in candidates if composed(name) == composed(path)]
        return candidates[0] if len(candidates) == 1 else path

    def _subject(self, row: Row, path: str) -> str:
        subject = row.get("subject", "")
        if folded(subject) not in NO_SUBJECT:
            return subject
        if self.settings.subjects == "one-per-video":
            return path
        raise self.error(row, f'subject "{subject}" names nobody. Give each person one name, in each of their rows.')

    def _label(self, row: Row) -> str:
        text = row.get("label", "")
        if not text and self.settings.default_label:
            return self.settings.default_label
        if label := self.labels.get(word(text)) or self.labels.get(_whole(text)):
            return label
        problem = "ambiguous" if re.fullmatch(r"[-+]?[\d.,]+|true|false|yes|no", word(text)) else "not known"
        key = f"datasets.{self.tree.name}.labels"
        raise self.error(row, f'label "{text}" is {problem}. Write bona_fide or attack, or map it under {key}.')

    def _split(self, row: Row) -> str:
        text = _value(row, "split")
        if text and word(text) not in SPLIT_WORDS:
            raise self.error(row, f'split "{text}" is not known. Write train, dev or test, or leave it empty.')
        return SPLIT_WORDS[word(text)] if text else ""

    def _rotation(self, row: Row) -> int | None:
        text = _value(row, "rotation")
        degrees = _whole(text.removesuffix("°").replace("\N{MINUS SIGN}", "-"))
        if text and not re.fullmatch(r"-?(0|90|180|270|360)", degrees):
            raise self.error(row, f'rotation "{text}" is not 0, 90, 180 or 270. Leave it empty to use the file\'s tag.')
        return int(degrees) % 360 if text else None


def _is_near_miss(column: str, meant: str) -> bool:
    """Whether one letter is added, left out, changed or moved."""
    ours, theirs = Counter(meant), Counter(column)
    one_letter = max((ours - theirs).total(), (theirs - ours).total()) <= 1
    return one_letter and SequenceMatcher(a=meant, b=column).ratio() >= 0.8


def _value(row: Row, column: str) -> str:
    text = row.get(column, "")
    return "" if text.lower() in _BLANKS else text


def _whole(number: str) -> str:
    """A column with gaps comes out of pandas as `90.0`."""
    try:
        return f"{float(number.replace(',', '.')):g}"
    except ValueError:
        return number
