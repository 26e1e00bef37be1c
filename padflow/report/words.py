"""Numbers and names as the report writes them."""

from collections.abc import Sequence

from padflow.evaluation.results import Counts, Estimate, Experiment

NOTHING = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
CLASS_NAMES = {"bona_fide": "bona fide", "attack": "attack"}


def number(value: float | None, metric: str = "", *, signed: bool = False) -> str:
    """Format an AUC to three decimals, and any other metric as a percentage without the % sign."""
    if value is None or value != value:
        return NOTHING
    scaled, places = (value, 3) if metric.endswith("auc") else (100 * value, 1)
    rounded = round(scaled, places) or 0.0  # no "-0.0"
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}".replace("-", MINUS)


def percent(value: float | None) -> str:
    return NOTHING if value is None else f"{number(value)}%"


def interval(estimate: Estimate, metric: str = "", *, signed: bool = False) -> str:
    if estimate.low is None:
        return ""
    return " to ".join(number(end, metric, signed=signed) for end in (estimate.low, estimate.high))


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def scored(counts: Counts) -> str:
    return (
        f"{counts.scored_bona_fide:,} of {counts.bona_fide:,} bona fide videos and "
        f"{counts.scored_attack:,} of {counts.attack:,} attack videos"
    )


def title(experiment: Experiment) -> str:
    return f"{experiment.protocol}, {experiment.attacks} attacks"
