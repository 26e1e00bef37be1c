"""What an outside detector, trained on real attacks, makes of default replays and their shams.

    python -m benchmarks.realism --seeds 100 106 --seconds 1.3

Each clip of the shared faces is filmed and encoded as in a project with that seed. The judge scores the files, and
padflow's own tracker looks for the face in every frame.
"""

import argparse
import runpy
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.timing import SHARED
from padflow.core.keys import digest_of
from padflow.core.records import BONA_FIDE, SHAM, Source, Video
from padflow.features.tracking import Tracker
from padflow.media.decode import Decoding
from padflow.media.faces import load_detector
from padflow.settings import Settings
from padflow.variants import replay


def measure(seeds: range, seconds: float | None) -> Iterator[dict[str, Any]]:
    judge = runpy.run_path(str(SHARED / "baseline/judge.py"))["Judge"]()
    for name in pd.read_csv(SHARED / "data/faces/index.csv")["path"]:
        source = Source(SHARED / "data/faces" / name, seconds)
        with_face = _frames_with_a_face(source)
        if not with_face:
            print(f"left out, with no face in the part used: {name}")
            continue
        parent = Video(
            video_id=name, path=name, dataset="", subject=name, label=BONA_FIDE, digest=digest_of(source.path)
        )
        for seed in seeds:
            variant = replay.create(Settings.model_validate({"seed": seed, "variants": {"replay": {"per_video": 1}}}))
            with tempfile.TemporaryDirectory() as scratch:
                outputs = [(plan, Path(scratch) / f"{plan.tag}.mp4") for plan in variant.plan(parent)]
                for (plan, path), made in zip(outputs, variant.render(source, outputs), strict=True):
                    found = len(_frames_with_a_face(Source(path)) & with_face)
                    facts = {"clip": name, "variant": plan.variant, "found": found, "with_face": len(with_face)}
                    yield {**(made.drawn or {}), **facts, "score": judge.score_file(path)}


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """A clip in which the judge finds no face counts as not called an attack."""
    replays = rows[rows["variant"] != SHAM]
    groups = {"replays": replays, "shams": rows[rows["variant"] == SHAM]}
    groups |= {f"replays, {name}": part for column in ("scene", "device") for name, part in replays.groupby(column)}
    return pd.DataFrame.from_dict({name: _rates(part) for name, part in groups.items()}, orient="index")


def _rates(rows: pd.DataFrame) -> dict[str, float]:
    return {
        "clips": len(rows),
        "called attacks %": round(100 * (rows["score"] < 0.5).mean(), 1),
        "unscored": rows["score"].isna().sum(),
        "faces found %": round(100 * rows["found"].sum() / rows["with_face"].sum(), 1),
    }


def _frames_with_a_face(source: Source) -> set[int]:
    tracker = Tracker(load_detector("auto"))
    return {frame.index for frame in Decoding(source) if tracker.update(frame, [])}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, nargs=2, default=(100, 106), metavar=("FIRST", "PAST_LAST"))
    parser.add_argument("--seconds", type=float, help="use only the start of each clip")
    parser.add_argument("--csv", type=Path, help="also write a row per clip, with its draws")
    arguments = parser.parse_args()
    table = pd.DataFrame(measure(range(*arguments.seeds), arguments.seconds))
    if arguments.csv:
        table.to_csv(arguments.csv, index=False)
    print(summarise(table).to_string())
