"""95% intervals from resampling subjects, since one person's videos are not independent of each other.

The threshold is fixed on dev and is not resampled. Every model, fold and seed of an experiment uses the same resamples,
so differences are paired, and a subject who is tested in several folds counts as one person.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse, special

from padflow.core.records import BONA_FIDE
from padflow.evaluation.runs import Run
from padflow.evaluation.scores import Array

TAIL = 0.025
FEW_SUBJECTS = 10  # with fewer, the bootstrap is too narrow and is widened to the exact interval
MIN_SUBJECTS = 6  # with fewer, even winning on every subject happens by chance more than 5% of the time
RESAMPLES_AT_ONCE = 125  # bounds memory at about 25 MB per 25,000 videos

Interval = tuple[float, float]
NO_INTERVAL = (math.nan, math.nan)


class Resamples:
    """How often each subject is drawn in each resample."""

    def __init__(self, people: Sequence[str], count: int, seed: int) -> None:
        self.people = pd.Index(people).unique()
        size = len(self.people)
        drawn = np.random.default_rng(seed).multinomial(size, np.full(size, 1 / size), count)
        self.weights = np.ascontiguousarray(drawn.T, np.float32)

    def interval(self, for_low: Array, for_high: Array) -> Interval:
        """An expanded percentile interval. A plain percentile interval is too narrow when there are few subjects."""
        size = len(self.people)
        if size < 2 or np.isnan(for_low).all():
            return NO_INTERVAL
        tail = special.ndtr(math.sqrt(size / (size - 1)) * special.stdtrit(size - 1, TAIL))
        return float(np.nanquantile(for_low, tail)), float(np.nanquantile(for_high, 1 - tail))


def exact_interval(errors: float, videos: float) -> Interval:
    """The Clopper-Pearson interval. It is one-sided when no video, or every video, is an error."""
    if errors == 0:
        return 0.0, 1 - (2 * TAIL) ** (1 / videos)
    if errors == videos:
        return (2 * TAIL) ** (1 / videos), 1.0
    low = special.betaincinv(errors, videos - errors + 1, TAIL)
    return float(low), float(special.betaincinv(errors + 1, videos - errors, 1 - TAIL))


def clustered_interval(errors: Array, persons: Array) -> Interval:
    """Korn and Graubard's interval: the exact one, with fewer videos counted where a person's errors go together."""
    known = ~np.isnan(errors)
    errors, who = errors[known], pd.factorize(persons[known])[0]
    if not len(errors):
        return NO_INTERVAL
    rate, videos, people = float(errors.mean()), float(len(errors)), who.max() + 1
    if people > 1 and (spread := np.sum(np.bincount(who, errors - rate) ** 2) * people / (people - 1)) > 0:
        videos = min(videos, rate * (1 - rate) * videos**2 / spread)
    return exact_interval(rate * videos, videos)


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One model's metrics in each resample, as means over its runs."""

    runs: Sequence[Run]
    resamples: Resamples

    def intervals(self) -> dict[str, Interval]:
        """The intervals of apcer, bpcer, acer, hter and auc."""
        # A rate without errors is zero in every resample, so use its exact binomial interval instead.
        lows, highs = self._rates.copy(), self._rates.copy()
        for group, (errors, subjects) in enumerate(self._errors_by_group):
            if len(errors) and (errors.mean() in (0, 1) or subjects < FEW_SUBJECTS):
                low, high = exact_interval(errors.sum(), len(errors))
                lows[group], highs[group] = np.minimum(lows[group], low), np.maximum(highs[group], high)
        for_low, for_high = _combine(lows), _combine(highs)
        intervals = {name: self.resamples.interval(for_low[name], for_high[name]) for name in for_low}
        low, high = self.resamples.interval(self.draws["auc"], self.draws["auc"])
        return intervals | {"auc": (low, high) if low < high and self._enough_subjects else NO_INTERVAL}

    def difference(self, other: "Bootstrap", metric: str) -> Interval:
        """The interval of this model's metric minus the other's, on the same resamples."""
        gaps = self.draws[metric] - other.draws[metric]
        return self.resamples.interval(gaps, gaps) if self._enough_subjects else NO_INTERVAL

    @cached_property
    def draws(self) -> dict[str, Array]:
        aucs = np.stack([self._auc(rows) for rows in self._rows])
        return _combine(self._rates) | {"auc": _mean_over_runs(aucs)}

    @property
    def _enough_subjects(self) -> bool:
        return len(self.resamples.people) >= MIN_SUBJECTS

    @cached_property
    def _rows(self) -> list[pd.DataFrame]:
        tables = (run.judged().dropna(subset="score") for run in self.runs)
        return [rows.assign(who=self.resamples.people.get_indexer(rows["person"])) for rows in tables]

    @cached_property
    def _types(self) -> list[str]:
        return sorted({name for run in self.runs for name in run.test_scores.by_type})

    def _groups(self, rows: pd.DataFrame) -> list[Array]:
        """Which rows are bona fide, which are attacks, and which are of each attack type."""
        attack = (rows["label"] != BONA_FIDE).to_numpy(bool)
        return [~attack, attack, *(attack & (rows["attack_type"] == name).to_numpy(bool) for name in self._types)]

    @cached_property
    def _errors_by_group(self) -> list[tuple[Array, int]]:
        """Each group's errors, with one mean per video however many runs tested it, and its number of subjects."""
        rows = pd.concat(self._rows).dropna(subset="error")
        videos = rows.groupby("video_id").agg(
            dict.fromkeys(["label", "attack_type", "who"], "first") | {"error": "mean"}
        )
        return [(videos["error"].to_numpy()[own], videos["who"][own].nunique()) for own in self._groups(videos)]

    @cached_property
    def _rates(self) -> Array:
        """(group, run, resample). NaN where a resample has no video of the group."""
        weights = self.resamples.weights
        rates = []
        for rows in self._rows:
            group, row = np.nonzero(self._groups(rows))
            place, shape = (group, rows["who"].to_numpy()[row]), (2 + len(self._types), len(weights))
            errors = sparse.csr_array((rows["error"].to_numpy()[row], place), shape) @ weights
            videos = sparse.csr_array((np.ones(len(row)), place), shape) @ weights
            rates.append(errors / np.where(videos > 0, videos, np.nan))
        return np.stack(rates, axis=1)

    def _auc(self, rows: pd.DataFrame) -> Array:
        rows = rows.sort_values("score", kind="stable")
        real, fake = rows[rows["label"] == BONA_FIDE], rows[rows["label"] != BONA_FIDE]
        below, up_to = (np.searchsorted(fake["score"], real["score"], side) for side in ("left", "right"))
        parts = []
        for start in range(0, self.resamples.weights.shape[1], RESAMPLES_AT_ONCE):
            weights = self.resamples.weights[:, start : start + RESAMPLES_AT_ONCE]
            beaten = np.zeros((len(fake) + 1, weights.shape[1]), np.float32)  # whole numbers, so exact
            np.cumsum(weights[fake["who"].to_numpy()], axis=0, out=beaten[1:])
            own = weights[real["who"].to_numpy()]
            pairs = 2 * own.sum(0, dtype=float) * beaten[-1]
            parts.append((own * (beaten[below] + beaten[up_to])).sum(0, dtype=float) / np.where(pairs, pairs, np.nan))
        return np.concatenate(parts)


def _combine(rates: Array) -> dict[str, Array]:
    bpcer, pooled = rates[0], rates[1]
    apcer = np.fmax.reduce(rates[2:], initial=np.nan)
    within_runs = {"apcer": apcer, "bpcer": bpcer, "acer": (apcer + bpcer) / 2, "hter": (pooled + bpcer) / 2}
    return {name: _mean_over_runs(values) for name, values in within_runs.items()}


def _mean_over_runs(values: Array) -> Array:
    present = (~np.isnan(values)).sum(0)
    return np.nansum(values, 0) / np.where(present, present, np.nan)
