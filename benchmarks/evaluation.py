"""Intervals for 25,000 test videos, and `padflow metrics` as a whole process, against pandas and scikit-learn."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.timing import Comparison, Timing, timed
from padflow.core.records import Fold
from padflow.evaluation.experiments import experiments_of
from padflow.evaluation.runs import RUN_KEY, Run, runs_of
from padflow.store.split import Split

TEST_VIDEOS, DEV_VIDEOS, VIDEOS_PER_SUBJECT = 25_000, 2_500, 50
RESAMPLES, LOOP_RESAMPLES = 1000, 100
FILE_ROWS = {1_000: 3, 500_000: 2}
"""rows in each of the dev and the test file -> repeats"""

PLAIN_SCRIPT = """
import json, sys
import numpy as np, pandas as pd
from sklearn.metrics import roc_auc_score, roc_curve

def equal_error(rows):
    accepted, passed, thresholds = roc_curve(rows.is_bonafide, rows.score, drop_intermediate=False)
    best = np.abs(accepted - (1 - passed)).argmin()
    return thresholds[best], (accepted[best] + 1 - passed[best]) / 2

dev, test = (pd.read_csv(path).dropna(subset="score") for path in sys.argv[1:])
found = {"threshold": (threshold := equal_error(dev)[0])}
for name, rows in (("dev", dev), ("test", test)):
    accepted, attack = rows.score >= threshold, ~rows.is_bonafide
    apcer, bpcer = accepted[attack].groupby(rows.attack_type).mean().max(), 1 - accepted[~attack].mean()
    found[name] = {
        "apcer": apcer, "bpcer": bpcer, "acer": (apcer + bpcer) / 2, "hter": (accepted[attack].mean() + bpcer) / 2,
        "eer": equal_error(rows)[1], "auc": roc_auc_score(rows.is_bonafide, rows.score),
    }
print(json.dumps(found))
"""


def run() -> list[Comparison]:
    return [_intervals(), *(_command(rows, repeats) for rows, repeats in FILE_ROWS.items())]


def _command(rows: int, repeats: int) -> Comparison:
    printed = {}

    def call(side: str, *command: str | Path) -> None:
        printed[side] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    with TemporaryDirectory() as folder:
        dev, test = (_score_file(Path(folder, f"{name}.csv"), rows, seed) for seed, name in enumerate(("dev", "test")))
        padflow = Path(sys.executable).with_name("padflow")
        ours = timed(lambda: call("ours", padflow, "metrics", "--dev", dev, "--test", test, "--json"), repeats)
        theirs = timed(lambda: call("theirs", sys.executable, "-c", PLAIN_SCRIPT, dev, test), repeats)
    gap = max(abs(printed["ours"]["test"][name] - value) for name, value in printed["theirs"]["test"].items())
    return Comparison(
        work=f"`padflow metrics`, two files of {rows:,} scores",
        against="a script with pandas and scikit-learn",
        ours=ours,
        theirs=theirs,
        remark=f"whole processes; their test metrics differ by at most {gap:.1g}",
    )


def _score_file(path: Path, rows: int, seed: int) -> Path:
    number = np.arange(rows)
    kind, subject = np.array(["", "print", "replay"])[number % 3], number // VIDEOS_PER_SUBJECT
    table = {
        "claimed_id": [f"{path.stem}{who}" for who in subject],
        "test_label": [f"{who}/{n}.mp4" for who, n in zip(subject, number, strict=True)],
        "is_bonafide": kind == "",
        "attack_type": kind,
        "score": np.random.default_rng(seed).normal(2.0 * (kind == "")),
    }
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def _intervals() -> Comparison:
    split, scores = _made_up_scores()
    decisions = scores.head(0)[[*RUN_KEY, "video_id", "score"]]
    runs = runs_of([split], scores, ["model"])
    ours = timed(lambda: experiments_of([split], runs, decisions, resamples=RESAMPLES, seed=0))
    part, scale = timed(lambda: _plain_loop(runs[0])), RESAMPLES / LOOP_RESAMPLES
    return Comparison(
        work=f"all metrics with intervals, {TEST_VIDEOS:,} videos, {RESAMPLES:,} resamples",
        against="a NumPy loop with scikit-learn's AUC",
        ours=ours,
        theirs=Timing(part.wall_seconds * scale, part.cpu_seconds * scale),
        remark=f"the loop is timed on {LOOP_RESAMPLES} resamples and scaled",
    )


def _made_up_scores() -> tuple[Split, pd.DataFrame]:
    number = np.arange(TEST_VIDEOS + DEV_VIDEOS)
    kind = np.array(["", "print", "replay"])[number % 3]
    ids, places = [f"v{n}" for n in number], np.where(number < DEV_VIDEOS, "dev", "test").tolist()
    videos = pd.DataFrame(
        {"video_id": ids, "path": ids, "digest": ids, "subject": (number // VIDEOS_PER_SUBJECT).astype(str)}
    )
    videos = videos.assign(label=np.where(kind == "", "bona_fide", "attack"), attack_type=kind, variant="raw")
    videos = videos.assign(dataset="main", status="ok", parent_id=None, target_kbps=np.nan, bitrate_kbps=2000.0)
    values = np.random.default_rng(0).normal(2.0 * (kind == ""))
    scores = videos[["video_id"]].assign(model="model", protocol="main", fold="all", seed=0, score=values)
    return Split.of(videos, Fold("main", "all", dict(zip(ids, places, strict=True)))), scores


def _plain_loop(own: Run) -> list[tuple[float, ...]]:
    values, real, kinds = own.test_scores.values, own.test_scores.is_bona_fide, own.test["attack_type"].factorize()[0]
    members = list(own.test.groupby("person").indices.values())
    rng, found = np.random.default_rng(0), []
    for _ in range(LOOP_RESAMPLES):
        rows = np.concatenate([members[subject] for subject in rng.integers(len(members), size=len(members))])
        accepted = values[rows] >= own.threshold
        rates = [accepted[kinds[rows] == kind].mean() for kind in range(3)]
        found.append((*rates, roc_auc_score(real[rows], values[rows])))
    return found
