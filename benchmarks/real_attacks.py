"""Error rates on real attacks, of `pretrained` beside MiniFASNet, and of any model that is trained on simulated ones.

    python -m benchmarks.real_attacks REAL [--trained robust em] [--seeds 0 1 2]

REAL is the folder that `../shared/baseline/real_attacks.py collect` wrote. Each model under --trained is trained on the
shared faces, once for each seed, which also draws the split. Projects and scores are kept in REAL/padflow, where they
are used again: delete that folder after a change to padflow. Like REAL, it must stay outside every repository.
"""

import argparse
import runpy
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks.projects import PADFLOW, SHARED_FACES
from benchmarks.timing import SHARED

BASELINE = runpy.run_path(str(SHARED / "baseline/real_attacks.py"))
UNSEEN = [f"source{number:02}" for number in (3, 5, 10, 13, 15, 16, 20)]
"""the sources that no choice of design has looked at"""
RATES = {
    "screen": "screens accepted",
    "print": "prints accepted",
    "paper-mask": "paper masks accepted",
    "live": "live faces rejected",
    "crop": "tight crops of attacks accepted",
    "live-crop": "tight crops of live faces rejected",
}
WORST, AUC, CROP_AUC = "live faces rejected, worst camera", "AUC, whole frames", "AUC, tight crops"
FEWEST_FILES = 8
"""a camera with fewer live files cannot be the worst"""
FEWEST_SOURCES, RESAMPLES = 5, 1000


def scores_of(real: Path, trained: Sequence[str], seeds: Sequence[int]) -> Iterator[tuple[str, Path]]:
    work, files = real / "padflow", [real / name for name in pd.read_csv(real / "videos.csv")["path"]]
    work.mkdir(exist_ok=True)

    def kept(name: str, *command: object) -> tuple[str, Path]:
        if not (table := work / f"{name}.csv").exists():
            table.write_bytes(subprocess.check_output([str(word) for word in (*command, *files)]))
        return name, table

    yield kept("MiniFASNet", sys.executable, SHARED / "baseline/judge.py")
    yield kept("pretrained", *PADFLOW, "score", "pretrained")
    for seed in seeds if trained else ():
        project = train(work / f"seed{seed}", trained, seed)
        for model in trained:
            yield kept(f"{model}, seed {seed}", *PADFLOW, "score", "--project", project, model)


def train(project: Path, models: Sequence[str], seed: int) -> Path:
    """With the default settings, less the bitrate copies, from which nothing learns."""
    if not project.exists():
        settings = [*SHARED_FACES, "variants.bitrate.kbps=[]", f"models=[{', '.join(models)}]", f"seed={seed}"]
        init = [*PADFLOW, "init", project, "--data", SHARED / "data/faces", *(f"--set={one}" for one in settings)]
        subprocess.run(init, check=True, stdout=sys.stderr)
    subprocess.run([*PADFLOW, "run", "--project", project, "--until", "evaluate"], check=True, stdout=sys.stderr)
    return project


def figures(rows: pd.DataFrame) -> dict[str, float]:
    group, wrong, live, score = (rows[name].to_numpy() for name in ("group", "wrong", "live", "score"))
    found = {title: wrong[group == name].mean() for name, title in RATES.items() if (group == name).any()}
    cropped = np.isin(group, BASELINE["CROPS"])
    for title, part in ((AUC, ~cropped), (CROP_AUC, cropped)):
        if len(set(live[part])) == 2:
            found[title] = roc_auc_score(live[part], score[part])
    return found


def column(rows: pd.DataFrame) -> dict[str, str]:
    """Each figure, with a 95% interval from resampling the sources where it rests on enough of them."""
    sources, rng = list(rows.groupby("subject").indices.values()), np.random.default_rng(0)
    draws = (
        np.concatenate([sources[i] for i in rng.integers(len(sources), size=len(sources))]) for _ in range(RESAMPLES)
    )
    bounds = pd.DataFrame(figures(rows.iloc[draw]) for draw in draws).quantile([0.025, 0.975])
    counts = rows.groupby(rows["group"].map(RATES))["subject"].nunique()
    counts[AUC], counts[CROP_AUC] = counts.get(RATES["live"], 0), counts.get(RATES["live-crop"], 0)
    cells = {}
    for title, value in figures(rows).items():
        shown = "{:.3f}".format if title.startswith("AUC") else "{:.1%}".format
        interval = " to ".join(map(shown, bounds[title])) if counts[title] >= FEWEST_SOURCES else ""
        cells[title] = f"{shown(value)} ({interval})" if interval else shown(value)
    cameras = rows[rows["group"] == "live"].groupby("subject")["wrong"].agg(["mean", "size"])
    return cells | {WORST: f"{cameras.loc[cameras['size'] >= FEWEST_FILES, 'mean'].max():.1%}"}


def by_source(judged: dict[str, pd.DataFrame]) -> pd.DataFrame:
    groups = {name: rows.groupby(["subject", "group"])["wrong"] for name, rows in judged.items()}
    table = pd.DataFrame({"files": next(iter(groups.values())).size()} | {n: own.sum() for n, own in groups.items()})
    return table.rename_axis(["source", "group"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("real", type=Path, metavar="REAL")
    parser.add_argument("--trained", nargs="*", default=[], metavar="MODEL")
    parser.add_argument("--seeds", nargs="*", type=int, default=[0], metavar="N")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.real / "videos.csv")
    judged = {
        name: BASELINE["judged"](table, pd.read_csv(scores))
        for name, scores in scores_of(arguments.real, arguments.trained, arguments.seeds)
    }
    unseen = table["subject"].isin(UNSEEN)
    parts = {"All sources": unseen | True, "The sources that guided the design": ~unseen, "The other sources": unseen}
    for title, part in parts.items():
        columns = pd.DataFrame({name: column(rows[part]) for name, rows in judged.items()})
        print(f"{title} ({part.sum()} files)\n{columns.to_string()}\n")
    print(f"Wrong verdicts by source\n{by_source(judged).to_string()}")


if __name__ == "__main__":
    main()
