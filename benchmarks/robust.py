"""The evidence for `robust`, beside `em`: a held-out device, harsh live conditions, crude fakes and real photographs.

    python -m benchmarks.robust FOLDER [--device tablet] [--pairs 6]

FOLDER becomes a project on the first seconds of the shared faces, without that device. Everything that is then scored
shows a test subject or a real photograph, and is judged at the threshold that dev set. FOLDER holds faces afterwards.
"""

import argparse
import subprocess
import sys
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import robust_standins as standins
from benchmarks.timing import SHARED
from padflow.core.keys import seed_of
from padflow.core.project import Project
from padflow.core.records import ATTACK, BONA_FIDE, Box, Image, Source, Video
from padflow.features.tracking import Tracker
from padflow.media.decode import Decoding
from padflow.media.encode import Encoder
from padflow.media.faces import load_detector
from padflow.media.frames import Frame
from padflow.media.pictures import save_picture
from padflow.media.still_reader import read_still
from padflow.project.find_model import find_trained
from padflow.settings import Settings
from padflow.settings.simulator import DEVICES
from padflow.store.reader import Store
from padflow.variants import bitrate, replay

FACES, RECAPTURES = SHARED / "data/faces", SHARED / "data/recaptures"
MODELS = ("em", "robust")
SECONDS = 2.5
HARSH_FRAMES, HARSH_PX = 31, 640

Case = tuple[str, str, str, Path]
"""its set, what it is within that, its label and its file"""


def train(folder: Path, device: str) -> None:
    command = [sys.executable, "-m", "padflow"]
    if not (folder / "params.yaml").exists():
        settings = [
            "datasets.main.table=index.csv",
            "datasets.main.default_label=bona_fide",
            f"models=[{', '.join(MODELS)}]",
            f"ingest.max_seconds={SECONDS}",
            f"variants.replay.devices=[{', '.join(name for name in DEVICES if name != device)}]",
            "variants.bitrate.kbps=[]",
        ]
        subprocess.run([*command, "init", folder, "--data", FACES, *(f"--set={one}" for one in settings)], check=True)
    subprocess.run([*command, "run", "--project", folder, "--until", "evaluate"], check=True)


def on_device(videos: list[Video], device: str, pairs: int, folder: Path) -> Iterator[Case]:
    variants = {"replay": {"per_video": pairs, "devices": [device]}, "bitrate": {"kbps": [300]}}
    settings = Settings.model_validate({"seed": 1, "variants": variants})
    simulator, ladder = replay.create(settings), bitrate.create(settings)
    for video in videos:
        for plan in simulator.plan(video):
            path, copy = (folder / f"{video.video_id}-{plan.tag}{end}.mp4" for end in ("", "-300"))
            if not copy.exists():
                simulator.render(Source(FACES / video.path, SECONDS), [(plan, path)])
                ladder.render(Source(path), [(ladder.plan(video)[0], copy)])
            yield "held-out device", plan.variant, plan.label, path
            yield "held-out device, 300 kbps", plan.variant, plan.label, copy


def staged(videos: list[Video], folder: Path) -> Iterator[Case]:
    clips = [_photos(video) for video in videos]
    for video, photos, holder in zip(videos, clips, [*clips[1:], clips[0]], strict=True):
        for condition in standins.CONDITIONS:
            if not (path := folder / f"{video.video_id}-{condition}.mp4").exists():
                height, width = photos[0][0].shape[:2]
                with Encoder(path, width=width, height=height, fps=25, crf=23) as encoder:
                    for index, photo in enumerate(photos):
                        rng = np.random.default_rng(seed_of(video.digest, condition))
                        encoder.write(standins.harsh(photo, condition, rng)[0], index / 25)
            yield "harsh", condition, BONA_FIDE, path
        for number, (photo, name) in enumerate(product((photos[0], photos[-1]), standins.SCREENS)):
            rng = np.random.default_rng(seed_of(video.digest, number))
            frame = _shrunk(read_still(RECAPTURES / name)[0], 900)
            fakes = standins.crude_fake(photo, holder[0], rng), standins.in_real_frame(photo, frame, name, rng)
            for kind, fake in zip(("crude fake", "real frame"), fakes, strict=True):
                image = standins.snapshot(fake, rng)[0]
                yield kind, kind, ATTACK, _saved(folder / f"{video.video_id}-{kind}{number}.png", image)


def recaptures(folder: Path) -> Iterator[Case]:
    """The photograph with two faces is cut in the middle of the gap between them."""
    for name, rows in pd.read_csv(RECAPTURES / "labels.csv").groupby("path"):
        if len(rows) == 1:
            yield "recaptures", name, rows["label"].iloc[0], RECAPTURES / name
            continue
        (left, first), (right, second) = sorted(
            (Box(*map(int, row.box_xywh.split())), row.label) for row in rows.itertuples()
        )
        halves = np.hsplit(read_still(RECAPTURES / name)[0], [(left.x + left.width + right.x) // 2])
        for label, half in zip((first, second), halves, strict=True):
            yield "recaptures", name, label, _saved(folder / f"{label}.png", half)


def measure(folder: Path, device: str, pairs: int) -> pd.DataFrame:
    project, scratch = Project.at(folder), folder / ".padflow" / "evidence"
    scratch.mkdir(exist_ok=True)
    rows = Store(project).videos.query("split == 'test' and variant == 'raw' and status == 'ok'")
    fields = ["video_id", "path", "dataset", "subject", "label", "digest", "frames"]
    videos = [Video(**row) for row in rows[fields].to_dict("records")]
    cases = [*on_device(videos, device, pairs, scratch), *staged(videos, scratch), *recaptures(scratch)]
    scorers = {name: find_trained(project, name).scorer() for name in MODELS}
    scored = [(name, *case, *scorer.score(case[3])[:2]) for name, scorer in scorers.items() for case in cases]
    return pd.DataFrame(scored, columns=["model", "set", "kind", "label", "path", "score", "verdict"])


def summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """Rates in percent. A set of attacks alone is ranked against the harsh live clips."""
    table = {}
    for (name, model), own in rows.groupby(["set", "model"], sort=False):
        scored = own.dropna(subset="score")
        wrong = 100 * (scored["verdict"] != scored["label"]).groupby(scored["label"]).mean()
        if BONA_FIDE not in wrong:
            scored = pd.concat([scored, rows.query("set == 'harsh' and model == @model").dropna(subset="score")])
        table[name, model] = {
            "files": len(own),
            "no face": own["score"].isna().sum(),
            "APCER": wrong.get(ATTACK),
            "BPCER": wrong.get(BONA_FIDE),
            "HTER": wrong.mean() if len(wrong) == 2 else None,
            "AUC": roc_auc_score(scored["label"] == BONA_FIDE, scored["score"]) if ATTACK in wrong else None,
        }
    return pd.DataFrame(table).T.sort_index()


def _photos(video: Video) -> list[standins.Photo]:
    """The first frames in which the person is in view."""
    tracker = Tracker(load_detector("auto"))
    images = (_shrunk(frame.rgb(), HARSH_PX) for frame in Decoding(Source(FACES / video.path)))
    seen = ((image, head.face.box) for image in images for head in tracker.update(Frame.from_rgb(image)))
    return list(islice(seen, HARSH_FRAMES))


def _shrunk(image: Image, longest_px: int) -> Image:
    factor = min(1.0, longest_px / max(image.shape))
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)


def _saved(path: Path, image: Image) -> Path:
    save_picture(image, path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--device", choices=DEVICES, default="tablet")
    parser.add_argument("--pairs", type=int, default=6, help="of a replay and its sham, for each test video")
    arguments = parser.parse_args()
    train(arguments.folder, arguments.device)
    rows = measure(arguments.folder, arguments.device, arguments.pairs)
    rows.to_csv(arguments.folder / ".padflow" / "evidence.csv", index=False)
    harsh, real = (rows[rows["set"] == name] for name in ("harsh", "recaptures"))
    print(summarise(rows).round(3).to_string(na_rep=""), end="\n\n")
    print((harsh["verdict"] == ATTACK).groupby([harsh["kind"], harsh["model"]]).sum().unstack(), end="\n\n")
    print(real.pivot_table("score", ["label", "kind"], "model").round(3))


if __name__ == "__main__":
    main()
