"""What `padflow calibrate --bpcer` gains over the default threshold of `pretrained`, on real files.

    python -m benchmarks.calibration REAL

Each source's live files are halved at random many times. One half sets the threshold, and the other half and the
source's attacks are judged at it. REAL is as for `benchmarks.real_attacks`.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from padflow.core.records import BONA_FIDE
from padflow.datasets import list_folder
from padflow.evaluation.scores import Scores
from padflow.live.calibration import critical_thresholds
from padflow.live.calibration.operating_point import Target
from padflow.live.pool import ScoringPool
from padflow.live.pretrained import find_pretrained
from padflow.settings.datasets import DatasetSettings

TARGETS = (0.07, 0.1)
FEWEST_LIVE, HALVINGS = 30, 500


def trials(rows: pd.DataFrame, default: float) -> Iterator[dict[str, object]]:
    """A file with no face is rejected at any threshold."""
    rng = np.random.default_rng(0)
    for source, own in rows.groupby("subject"):
        live, attacks = own[own["label"] == BONA_FIDE], own.loc[own["label"] != BONA_FIDE, "score"]
        for _ in range(HALVINGS if len(live) >= FEWEST_LIVE else 0):
            shuffled = live.iloc[rng.permutation(len(live))]
            given, tested = Scores.of(shuffled[: len(live) // 2]), shuffled["score"][len(live) // 2 :]
            thresholds = {f"--bpcer {rate}": Target("BPCER", rate).threshold(given) for rate in TARGETS}
            for name, threshold in ({"default": default} | thresholds).items():
                errors = {"bpcer": 1 - (tested >= threshold).mean(), "apcer": (attacks >= threshold).mean()}
                yield {"source": source, "set by": name, "threshold": threshold, **errors}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path, metavar="REAL")
    real, model = parser.parse_args().real, find_pretrained()
    model.build()
    videos = list_folder(real, DatasetSettings()).videos
    rows = pd.DataFrame(
        [(v.subject, v.label, v.attack_type) for v in videos], columns=["subject", "label", "attack_type"]
    )
    with closing(ScoringPool(model.scorer)) as pool:
        rows["score"] = critical_thresholds(pool, real, videos)
    by_source = pd.DataFrame(trials(rows, model.threshold)).groupby(["set by", "source"]).mean()
    print(by_source.unstack(0).round(3).to_string(), "\n\nMeans over the sources")
    print(by_source.groupby("set by").mean().round(4).to_string())


if __name__ == "__main__":
    main()
