"""Dealing subjects into splits, and the table that keeps each one where it was first dealt."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import SPLITS
from padflow.core.records import ATTACK, BONA_FIDE
from padflow.core.spelling import name_key
from padflow.core.spreadsheet import Row, as_text, parse_sheet
from padflow.datasets.listing.names import SPLIT_WORDS, folded, some, word

COLUMNS = ("dataset", "draw", "subject", "split")

Subjects = Mapping[str, Set[str]]
"""the labels of each subject's usable videos"""


def person(subject: str) -> str:
    """Who stays in one split: subjects that may be one person, such as `Zoë` and `Zoe`, or `007` and `7`."""
    return name_key(re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", _unpadded(subject))))


def is_readable(table: bytes) -> bool:
    return _rows_of(table) is not None


def without_subject(table: bytes, dataset: str, subject: str) -> bytes | None:
    """None if the table cannot be read."""
    if (rows := _rows_of(table)) is None:
        return None
    theirs = folded(dataset), name_key(subject)
    others = (row for row in rows if (folded(row["dataset"]), name_key(_subject(row))) != theirs)
    return _table_of([row[column] for column in COLUMNS] for row in others)


class Draws:
    """Every draw of a run. A draw is named by its seed and shares, so changing either starts a new one."""

    def __init__(self, seed: int, previous: bytes) -> None:
        self._seed = seed
        self._kept: dict[tuple[str, str], dict[str, Row]] = {}
        self._rows: set[tuple[str, str, str, str]] = set()
        rows = _rows_of(previous)
        self._damaged = bool(previous) and rows is None
        for row in (row for row in rows or () if row["split"]):
            kept = self._kept.setdefault((folded(row["dataset"]), folded(row["draw"])), {})
            if _place(first := kept.setdefault(person(_subject(row)), row)) != _place(row):
                raise PadflowError(
                    f'{SPLITS} line {row.line}: subject "{row["subject"]}" is in both {_place(first)} and '
                    f"{_place(row)}. Delete either this row or line {first.line}."
                )

    def deal(self, dataset: str, rule: str, subjects: Subjects, shares: Mapping[str, float]) -> dict[str, str]:
        """A place for each subject. With too few subjects to go round, the first places of `shares` get them."""
        draw = f"{rule} seed={self._seed}"
        who_is = {subject: person(subject) for subject in subjects}
        people: dict[str, set[str]] = {}
        for subject in sorted(subjects, key=lambda subject: key_of(self._seed, rule, _unpadded(folded(subject)))):
            people.setdefault(who_is[subject], set()).update(subjects[subject])
        kept = self._kept.get((folded(dataset), folded(draw)), {})
        for row in kept.values():
            if _place(row) not in shares:
                raise PadflowError(
                    f'{SPLITS} line {row.line}: split "{row["split"]}" is not one of {", ".join(shares)}. '
                    "Correct it, or delete the row to draw that subject again."
                )
        places = {who: _place(kept[who]) for who in people if who in kept}
        waiting = [who for who in people if who not in kept]
        _cover(places, waiting, people, shares)
        _fill(places, waiting, people, shares)
        dealt = {subject: places[who] for subject, who in who_is.items()}
        self._rows |= {(dataset, draw, subject, place) for subject, place in dealt.items()}
        return dealt

    def notices(self) -> list[str]:
        """Why subjects may have moved."""
        if self._damaged:
            return [f"{SPLITS} was damaged, so all splits are drawn afresh. Restore it to keep the old ones."]
        now = {(folded(dataset), folded(draw)): dataset for dataset, draw, _, _ in self._rows}
        dropped = {dataset for dataset, _ in self._kept.keys() - now}
        if redrawn := sorted({now[new] for new in now.keys() - self._kept if new[0] in dropped}):
            return [f"The seed, a share or the protocol changed, so the splits of {some(redrawn)} are drawn afresh."]
        return []

    def table(self) -> bytes:
        return _table_of((dataset, draw, as_text(name), place) for dataset, draw, name, place in sorted(self._rows))


def _unpadded(subject: str) -> str:
    """Spreadsheets turn `007` into `7`, and pandas into `7.0`."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0$", "", subject)


def _rows_of(table: bytes) -> list[Row] | None:
    try:
        return parse_sheet(table, COLUMNS, origin=SPLITS).rows
    except PadflowError:
        return None


def _table_of(rows: Iterable[Sequence[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([COLUMNS, *rows])
    return text.getvalue().encode()


def _subject(row: Row) -> str:
    return row["subject"].removeprefix("'")


def _place(row: Row) -> str:
    return SPLIT_WORDS.get(word(row["split"]), word(row["split"]))


def _cover(places: dict[str, str], waiting: list[str], people: Subjects, shares: Mapping[str, float]) -> None:
    """Give each place both classes, as far as the waiting people allow."""
    lacking = {place: {BONA_FIDE, ATTACK} for place in shares}
    for who, place in places.items():
        lacking[place] -= people[who]
    # People with both classes go first to the places that lack both; only what is left of them fills a single gap.
    for wanted in ({BONA_FIDE, ATTACK}, {BONA_FIDE}, {ATTACK}):
        for place in (place for place in shares if wanted <= lacking[place]):
            if fitting := [who for who in waiting if wanted <= people[who]]:
                chosen = min(fitting, key=lambda who: len(people[who]))
                waiting.remove(chosen)
                places[chosen] = place
                lacking[place] -= people[chosen]


def _fill(places: dict[str, str], waiting: list[str], people: Subjects, shares: Mapping[str, float]) -> None:
    """Deal the rest by the Sainte-Laguë rule, one kind of person after another, so that each kind is spread too."""
    sizes = Counter(places.values())
    for who in sorted(waiting, key=lambda who: sorted(people[who]), reverse=True):
        place = min(shares, key=lambda place: (sizes[place] > 0, round((sizes[place] + 0.5) / shares[place], 6)))
        places[who] = place
        sizes[place] += 1
