"""Do the detectors treat a sham as they treat the raw video that it was made from?

Shams vary the light and the camera on purpose, so a classifier could be trained to tell them from raw videos. This
check only asks whether the detectors' scores do.
"""

from collections.abc import Sequence

import pandas as pd

from padflow.core.keys import seed_of
from padflow.core.records import BONA_FIDE, RAW, SHAM
from padflow.evaluation.audit.findings import FLAGGED, NOT_APPLICABLE, PASSED, Finding
from padflow.evaluation.audit.shortcuts import find_shortcut, sample
from padflow.evaluation.runs import RUN_KEY
from padflow.store.reader import Store

VIDEOS_PER_CLASS = 1500


def check_shams(store: Store, scores: pd.DataFrame, models: Sequence[str], seed: int) -> Finding:
    """Use dev and test of every fold. Scores are ranked within their run, since runs do not share a scale."""
    videos = store.videos
    shams = videos[(videos["variant"] == SHAM) & videos["video_id"].isin(scores["video_id"])]
    sources = videos[
        (videos["variant"] == RAW) & (videos["label"] == BONA_FIDE) & videos["video_id"].isin(shams["parent_id"])
    ]
    rows = pd.concat([sources, shams])
    scores = scores[scores["video_id"].isin(rows["video_id"])].dropna(subset="score")
    if scores.empty:
        return Finding(check="raw_against_sham", verdict=NOT_APPLICABLE, text="No model has scored a sham.")
    ranks = scores.assign(rank=scores.groupby(RUN_KEY)["score"].rank(pct=True))
    by_video = ranks.pivot_table("rank", "video_id", "model")
    rows = sample(rows[rows["video_id"].isin(by_video.index)], VIDEOS_PER_CLASS, by="variant")
    by_video = by_video.loc[rows["video_id"]].fillna(0.5)
    is_raw = (rows["variant"] == RAW).to_numpy()
    views = [(model, by_video[model].to_numpy()) for model in models if model in by_video]
    result = find_shortcut(views, is_raw, rows["person"], seed_of(seed, "audit"))
    if result.found:
        own = by_video[result.strongest].to_numpy()
        side = "higher" if own[is_raw].mean() > own[~is_raw].mean() else "lower"
        text = (
            f"{result.strongest} scores raw videos {side} "
            f"than their shams ({result.evidence}), though both are bona fide. It responds to the simulator's "
            "camera, so its BPCER on shams may not hold for real videos. Trust the BPCER on raw videos instead."
        )
        figures = result.figures | {"model": result.strongest}
        return Finding(check="raw_against_sham", verdict=FLAGGED, text=text, figures=figures)
    verdict = result.verdict_if_not_found
    text = f"No model's scores tell raw videos from their shams ({result.evidence}).{result.weak_cue_note}"
    text = text if verdict == PASSED else result.too_little_data_text
    return Finding(check="raw_against_sham", verdict=verdict, text=text, figures=result.figures)
