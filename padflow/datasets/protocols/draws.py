"""Dealing subjects into splits, so that each stays where they were first dealt."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace

from padflow.core.errors import some, suggest
from padflow.core.keys import key_of
from padflow.core.records import ATTACK, BONA_FIDE
from padflow.core.spelling import unpadded
from padflow.datasets.listing.names import folded
from padflow.datasets.protocols.split_table import RowKey, SplitRow, table_of
from padflow.datasets.protocols.twin_groups import Who, who_is

Subjects = Mapping[str, Set[str]]
"""the labels of each subject's usable videos"""


class Draws:
    """Every draw of a run. A draw is named by its seed and shares, so changing either starts a new one.

    The rows of absent subjects and of earlier draws are kept, so that a subject or a draw that returns is unchanged.
    """

    def __init__(
        self, seed: int, typed: Sequence[SplitRow], published: Sequence[SplitRow], twins: Mapping[Who, Set[Who]]
    ) -> None:
        """`typed` is the table as it is now, and `published` as padflow last wrote it, if that is known."""
        self._seed, self._typed, self._twins = seed, typed, twins
        self._published = {row.key: row for row in published}
        self._kept: dict[RowKey, SplitRow] = {}
        self._dealt: list[SplitRow] = []
        for row in (row for row in typed if row.split):
            if (first := self._kept.setdefault(row.key, row)).place != row.place:
                raise row.error(
                    f'subject "{row.subject}" is in both {first.place} and {row.place}. '
                    f"Delete either this row or line {first.line}."
                )

    def deal(
        self, dataset: str, rule: str, subjects: Subjects, shares: Mapping[str, float], known: Mapping[Who, str]
    ) -> dict[str, str]:
        """A place for each subject. With too few subjects to go round, the first places of `shares` get them.

        A newcomer joins their twin, whose place is in this draw's rows or else in `known`.
        """
        draw = f"{rule} seed={self._seed}"
        kept = {(key[0], key[2]): row for key, row in self._kept.items() if key[1] == folded(draw)}
        for row in (row for who, row in kept.items() if who[0] == folded(dataset)):
            if row.place not in shares:
                raise row.error(
                    f'split "{row.split}" is not one of {", ".join(shares)}. '
                    "Correct it, or delete the row to draw that subject again."
                )
        people: dict[Who, set[str]] = {}
        places: dict[Who, str] = {}
        dealt_as: dict[str, Who] = {}
        for subject in sorted(subjects, key=lambda subject: key_of(self._seed, rule, unpadded(folded(subject)))):
            who = who_is(dataset, subject)
            linked = [who] if who in kept else sorted(self._twins.get(who, [who]))
            found = [kept[one].place for one in linked if one in kept] + [known[one] for one in linked if one in known]
            dealt_as[subject] = key = linked[0]
            people.setdefault(key, set()).update(subjects[subject])
            if place := next((place for place in found if place in shares), None):
                places.setdefault(key, place)
        waiting = [who for who in people if who not in places]
        _cover(places, waiting, people, shares)
        _fill(places, waiting, people, shares)
        dealt = {subject: places[dealt_as[subject]] for subject in subjects}
        self._dealt += [SplitRow(dataset, draw, subject, place) for subject, place in dealt.items()]
        return dealt

    def require_no_typos(self) -> None:
        """After the last draw: a row that padflow neither wrote nor could use is mistyped.

        A table from elsewhere may have other subjects too. It is trusted if it had a place for everyone here.
        """
        dealt = {row.key: row for row in self._dealt}
        if not self._published and dealt.keys() <= self._kept.keys():
            return
        known = self._published | dealt
        for row in (row for row in self._typed if row.key not in known):
            for depth, column in enumerate(("dataset", "draw", "subject")):
                siblings = {key: other for key, other in known.items() if key[:depth] == row.key[:depth]}
                if all(key[depth] != row.key[depth] for key in siblings):
                    typed, choices = getattr(row, column), {getattr(other, column) for other in siblings.values()}
                    hint = f" {suggest(typed, choices)}" if choices else ""
                    raise row.error(f'there is no {column} "{typed}".{hint} Correct the row, or delete it.')

    def notices(self) -> list[str]:
        """Why subjects may have moved."""
        before = {key[:2] for key in self._kept}
        now = {row.key[:2]: row.dataset for row in self._dealt}
        dropped = {dataset for dataset, _ in before - now.keys()}
        if redrawn := sorted({now[new] for new in now.keys() - before if new[0] in dropped}):
            return [f"The seed, a share or the protocol changed, so the splits of {some(redrawn)} are drawn afresh."]
        return []

    def table(self) -> bytes:
        dealt = {row.key for row in self._dealt}
        absent = {key: row for key, row in self._kept.items() if key not in dealt}
        spelt = (replace(self._published.get(key, row), split=row.place) for key, row in absent.items())
        return table_of([*self._dealt, *spelt])


def _cover(
    places: dict[Who, str], waiting: list[Who], people: Mapping[Who, Set[str]], shares: Mapping[str, float]
) -> None:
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


def _fill(
    places: dict[Who, str], waiting: list[Who], people: Mapping[Who, Set[str]], shares: Mapping[str, float]
) -> None:
    """Deal the rest by the Sainte-Laguë rule, one kind of person after another, so that each kind is spread too."""
    sizes = Counter(places.values())
    for who in sorted(waiting, key=lambda who: sorted(people[who]), reverse=True):
        place = min(shares, key=lambda place: (sizes[place] > 0, round((sizes[place] + 0.5) / shares[place], 6)))
        places[who] = place
        sizes[place] += 1
