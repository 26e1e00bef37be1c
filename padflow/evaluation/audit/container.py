"""Checks whether container metadata alone (codec, size, rate, bitrate) predicts the class."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from padflow.core.records import ATTACK
from padflow.evaluation.audit.findings import EXPECTED, FLAGGED, PASSED, Finding, Verdict
from padflow.evaluation.audit.shortcuts import ShortcutResult, View, find_shortcut, sample
from padflow.evaluation.runs import SIMULATED

VIDEOS_PER_CLASS = 1500
MAX_LEVELS = 16


def check_container(rows: pd.DataFrame, attacks: str, seed: int) -> Finding:
    rows = sample(rows, VIDEOS_PER_CLASS)
    form = {
        "codec": rows["codec"],
        "frame size": rows["width"] * rows["height"],
        "frame shape": rows["width"] / rows["height"],
        "frame rate": rows["fps"].round(2),
        "length": rows["frames"],
    }
    cost = {
        "bitrate": rows["bitrate_kbps"],
        "file size": rows["size_bytes"],
        "bits per pixel": rows["size_bytes"] / (rows["width"] * rows["height"] * rows["frames"]),
    }

    def ask(facts: Mapping[str, pd.Series]) -> ShortcutResult:
        return find_shortcut(_views(facts), (rows["label"] == ATTACK).to_numpy(), rows["person"], seed)

    def finding(verdict: Verdict, text: str, result: ShortcutResult) -> Finding:
        figures = result.figures | ({"cue": result.strongest} if result.found else {})
        return Finding(check="container", attacks=attacks, verdict=verdict, text=text, figures=figures)

    # A replay and its sham share an encoder that holds quality constant, so their sizes differ by content alone.
    result = ask(form if attacks == SIMULATED else form | cost)
    if result.found:
        remedy = "Record or encode both classes in the same way."
        if result.strongest in cost:
            remedy = (
                "That comes from another encoder setting, or from content that costs more or fewer bits. "
                "See whether the result holds in the bitrate study, where both classes have one rate."
            )
        text = (
            f"Without seeing a pixel, a classifier tells attacks from bona fide videos by {result.strongest} "
            f"({result.evidence}). A detector may learn how the files were made. {remedy}"
        )
        return finding(FLAGGED, text, result)
    if result.verdict_if_not_found != PASSED:
        return finding(result.verdict_if_not_found, result.too_little_data_text, result)
    if attacks != SIMULATED:
        text = f"Codec, frame size, rate, length and bitrate do not give the class away ({result.evidence})."
        return finding(PASSED, text + result.weak_cue_note, result)
    text = f"Codec, frame size, rate and length do not tell simulated attacks from their shams ({result.evidence})."
    if (by_cost := ask(cost)).found:
        text += (
            f" What they cost in bits does ({by_cost.evidence}): both go through one encoder at one quality, and "
            "a picture of a screen or a print compresses differently."
        )
        return finding(EXPECTED, text, by_cost)
    return finding(PASSED, f"{text} Their bitrate and size, which follow the content, give {by_cost.evidence}.", result)


def _views(facts: Mapping[str, pd.Series]) -> list[View]:
    """Encode each fact as ranks and as one-hot bins, which catch non-monotonic cues. The last view has all facts."""
    ranks = {name: values.rank(pct=True).fillna(0).to_numpy() for name, values in facts.items()}
    views = list(ranks.items())
    for name, rank in ranks.items():
        levels = min(MAX_LEVELS, max(3, len(rank) // 8))
        level = rank if len(np.unique(rank)) <= levels else np.ceil(rank * levels)
        views.append((name, level[:, None] == np.unique(level)))
    return [*views, ("several container facts together", np.stack(list(ranks.values()), axis=1))]
