"""The compression study: each bitrate's copies against the very videos that they were made from."""

from collections.abc import Sequence

import pandas as pd

from padflow.evaluation import metrics
from padflow.evaluation.results import BitratePoint, Estimate
from padflow.evaluation.runs import Run
from padflow.evaluation.scores import Scores


def bitrate_study(runs: Sequence[Run]) -> list[BitratePoint]:
    """Both sides are judged at the run's own threshold, and a pair counts only if both have a score."""
    targets = sorted({int(target) for run in runs for target in run.bitrate_copies["target_kbps"]})
    return [_point(target, runs) for target in targets]


def _point(target: int, runs: Sequence[Run]) -> BitratePoint:
    copied = [run.bitrate_copies[run.bitrate_copies["target_kbps"] == target] for run in runs]
    copies, sources = zip(*map(_scored_pairs, runs, copied), strict=True)
    tested, made, compared = (len(_distinct(tables)) for tables in ([run.test for run in runs], copied, copies))

    def figures(tables: Sequence[pd.DataFrame]) -> tuple[float, Estimate, Estimate]:
        scores = [(Scores.of(rows), run.threshold) for run, rows in zip(runs, tables, strict=True)]
        rates = _distinct(tables)["bitrate_kbps"]
        aucs = Estimate.of(metrics.auc(own) for own, _ in scores)
        return rates[rates > 0].mean(), aucs, Estimate.of(metrics.hter(*judged) for judged in scores)

    (achieved, auc, hter), (source_kbps, source_auc, source_hter) = figures(copies), figures(sources)
    return BitratePoint(
        target_kbps=target,
        videos=compared,
        without_copy=tested - made,
        unscored=made - compared,
        achieved_kbps=achieved,
        auc=auc,
        hter=hter,
        source_kbps=source_kbps,
        source_auc=source_auc,
        source_hter=source_hter,
    )


def _scored_pairs(run: Run, copies: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    sources = run.test.dropna(subset="score")
    copies = copies[copies["score"].notna() & copies["parent_id"].isin(sources["video_id"])]
    return copies, sources[sources["video_id"].isin(copies["parent_id"])]


def _distinct(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables).drop_duplicates("video_id")
