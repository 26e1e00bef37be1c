from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from padflow.core.records import Fold
from padflow.store.reader import Store
from tests.stages import make_project, run_stages
from tests.stores import synthetic_videos, write_store

NAMES = ("casia", "msu", "oulu")


def test_the_papers_table_has_each_target_and_the_mean_and_comes_first(tmp_path):
    videos = [
        replace(video, dataset=NAMES[number // 2 % 3])
        for number, video in enumerate(synthetic_videos((9, 3, 0), per_class=1, frames=1))
    ]
    folds = [
        Fold("main", target, {v.video_id: "test" if v.dataset == target else v.split for v in videos})
        for target in NAMES
    ]
    own = ["models=[lbp, theirs]", "external.theirs={scores: theirs.csv, threshold: 0.5}", "evaluation.bootstrap=20"]
    project = make_project(tmp_path, *own, "evaluation.permuted_labels=false", "protocols.main.kind=leave-one-out")
    write_store(project, videos, folds)
    rows = Store(project).videos.assign(live=lambda rows: rows.label == "bona_fide")
    rows = rows.assign(score=np.random.default_rng(1).uniform(0, 0.7, len(rows)) + 0.3 * rows.live)
    rows[["video_id", "score"]].to_csv(project / "theirs.csv")
    run_stages(project, "train", "evaluate", "report")

    table = pd.read_csv(project / "reports/tables/cross-dataset-real-targets.csv").query("model == 'theirs'")
    expected = []
    for _, own in rows.groupby("dataset"):
        fpr, tpr, _ = roc_curve(own.live, own.score)
        hter = ((own.score >= 0.5) != own.live).groupby(own.live).mean().mean()
        expected.append([hter, roc_auc_score(own.live, own.score), tpr[fpr <= 0.01].max()])
    assert list(table.target) == [*NAMES, "Mean"]
    assert table[["hter", "auc", "tpr_at_1_fpr"]].to_numpy() == pytest.approx(
        np.vstack([expected, np.mean(expected, 0)])
    )

    page = (project / "reports/index.html").read_text()
    assert page.index("<table") == page.index('<table id="cross-dataset-real-targets"')
    latex = (project / "reports/tables/cross-dataset-real-targets.tex").read_text()
    assert r"\multicolumn{3}{c}{$\rightarrow$ msu}" in latex
    assert rf"theirs & {100 * expected[0][0]:.1f} & {100 * expected[0][1]:.1f} &" in latex
