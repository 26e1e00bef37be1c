"""Dealing subjects into splits, and the table that keeps each one where it was first dealt."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping, Set
from contextlib import suppress

from padflow.core.errors import PadflowError
from padflow.core.keys import key_of
from padflow.core.project import SPLITS
from padflow.core.records import ATTACK, BONA_FIDE
from padflow.core.spreadsheet import as_text, parse_sheet
from padflow.datasets.listing.names import SPLIT_WORDS, folded, some, word

COLUMNS = ("dataset", "draw", "subject", "split")

Subjects = Mapping[str, Set[str]]
"""the labels of each subject's usable videos"""


def person(subject: str) -> str:
    """Who stays together. Spreadsheets turn `007` into `7` and pandas into `7.0`, so the three may be one person."""
    return re.sub(r"(?<!\d)0+(?=\d)|(?<=\d)\.0$", "", folded(subject))


def is_readable(table: bytes) -> bool:
    with suppress(PadflowError):
        parse_sheet(table, COLUMNS, origin=SPLITS)
        return True
    return False


class Draws:
    """Every draw of a run. A draw is named by its seed and shares, so changing either starts a new one."""

    def __init__(self, seed: int, previous: bytes) -> None:
        self._seed = seed
        self._kept: dict[tuple[str, str], dict[str, str]] = {}
        self._rows: set[tuple[str, str, str, str]] = set()
        rows = parse_sheet(previous, COLUMNS, origin=SPLITS).rows if is_readable(previous) else []
        self._damaged = bool(previous) and not is_readable(previous)
        for row in rows:
            who = person(row["subject"].removeprefix("'"))
            places = self._kept.setdefault((row["dataset"], row["draw"]), {})
            place = SPLIT_WORDS.get(word(row["split"]), word(row["split"]))
            if places.setdefault(who, place) != place:
                raise PadflowError(
                    f'{SPLITS} line {row.line}: subject "{row["subject"]}" is in both {places[who]} and '
                    f"{place}. Delete one of the two rows."
                )

    def deal(self, dataset: str, rule: str, subjects: Subjects, shares: Mapping[str, float]) -> dict[str, str]:
        """A place for each subject. With too few subjects to go round, the first places of `shares` get them."""
        draw = f"{rule} seed={self._seed}"
        people: dict[str, set[str]] = {}
        for subject, labels in subjects.items():
            people.setdefault(person(subject), set()).update(labels)
        kept = self._kept.get((dataset, draw), {})
        places = {who: kept[who] for who in people if kept.get(who) in shares}
        waiting = sorted(people.keys() - places.keys(), key=lambda who: key_of(self._seed, rule, who))
        _cover(places, waiting, people, shares)
        _fill(places, waiting, people, shares)
        dealt = {subject: places[person(subject)] for subject in subjects}
        self._rows |= {(dataset, draw, subject, place) for subject, place in dealt.items()}
        return dealt

    def notices(self) -> list[str]:
        """Why subjects may have moved."""
        now = {(dataset, draw) for dataset, draw, _, _ in self._rows}
        redrawn = sorted({d for d, _ in self._kept.keys() - now} & {d for d, _ in now - self._kept.keys()})
        if redrawn:
            return [f"The seed, a share or the protocol changed, so the splits of {some(redrawn)} are drawn afresh."]
        return [
            f"{SPLITS} was damaged, so all splits are drawn afresh. Restore it to keep the old ones."
        ] * self._damaged

    def table(self) -> bytes:
        text = io.StringIO()
        rows = [(dataset, draw, as_text(subject), place) for dataset, draw, subject, place in sorted(self._rows)]
        csv.writer(text, lineterminator="\n").writerows([COLUMNS, *rows])
        return text.getvalue().encode()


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
