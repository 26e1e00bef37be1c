"""Warnings about scores that cannot give a sound result."""

from padflow.evaluation.metrics import auc
from padflow.evaluation.scores import Scores


def missing_class(scores: Scores) -> str:
    """Which class has no score, as the end of a sentence. Empty when both have."""
    lacking = [
        name for name, values in (("bona fide", scores.bona_fide), ("attack", scores.attacks)) if not len(values)
    ]
    return f"has no {' or '.join(lacking)} video with a score" if lacking else ""


def lost_types(scores: Scores) -> str:
    """Which attack types drop out of the worst-type APCER, as the end of a sentence. Empty when none does."""
    lost = sorted(set(scores.attack_types[~scores.is_bona_fide]) - scores.by_type.keys())
    if not lost or not scores.by_type:
        return ""
    names = " or ".join(f'"{name}"' for name in lost)
    return (
        f"has no score for any attack of the type {names}, so APCER covers only the other types. Look at those videos."
    )


def looks_reversed(dev: Scores) -> bool:
    return auc(dev) < 0.5


def reversed_scores(what: str, dev_auc: float, next_step: str) -> str:
    return (
        f"{what} has a dev AUC of {dev_auc:.3f}, under 0.5: attacks tend to score higher than bona fide videos. "
        f"padflow takes a higher score to mean bona fide, and never flips scores. {next_step}"
    )
