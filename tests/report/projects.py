"""A small finished project with everything that a report can show, and awkward names."""

import base64
import html
import re
from dataclasses import replace

import pandas as pd

from padflow.core.records import Fold
from tests.stages import make_project, run_stages
from tests.stores import synthetic_videos, write_store

SCRIPT, FORMULA = "<script>console.error('ran')</script>", "=1+1"
# Values that three people share, which the report shows.
MARKUP, SUM = "<b onclick=alert(2)>hall", "=2+2"
NAMES = {"s05": SCRIPT, "s06": FORMULA}


def finished_project(folder):
    settings = "models=[lbp,sbp]", "evaluation.bootstrap=50", f"datasets.main.path={folder}/private"
    project = make_project(folder, *settings)
    videos = synthetic_videos(subjects=(3, 2, 6), per_class=2, frames=2, kbps=(300,))
    write_store(project, videos)
    videos = [_awkward(video, folder) for video in videos]
    raw = [video for video in videos if video.variant == "raw"]
    swapped = {"train": "dev", "dev": "train", "test": "test"}
    folds = [
        Fold("main", "all", {video.video_id: video.split for video in raw}),
        Fold("<b>$x_", "1", {video.video_id: video.split for video in raw}),
        Fold("<b>$x_", "2", {video.video_id: swapped[video.split] for video in raw}),
    ]
    write_store(project, videos, folds)
    run_stages(project, "train", "evaluate", "report")
    return project


def video_rows(subjects, **columns):
    """Raw videos, one for each item of `subjects`, with the columns that labels and names are made from."""
    ids = [f"{number:03}" for number in range(len(subjects))]
    given = {"video_id": ids, "path": [f"{name}.mp4" for name in ids], "digest": ids, "subject": list(subjects)}
    return pd.DataFrame({"dataset": "main", "variant": "raw"} | given | columns)


def downloads(page):
    """The files inside a page, by name."""
    found = re.findall(r'download="([^"]*)" href="data:[^,]*,([^"]*)"', page.read_text())
    return {name: base64.b64decode(html.unescape(content)).decode() for name, content in found}


def _awkward(video, folder):
    extra = {"light": FORMULA if video.subject == "s07" else "day", "age": str(int(video.raw_id, 16) % 50)}
    extra |= dict.fromkeys(["left", "score"], "x")  # names that padflow's own tables use too
    extra["room"] = MARKUP if video.subject < "s08" else SUM
    extra["original"] = f"{folder}/old disk/{video.path}"
    video = replace(video, subject=NAMES.get(video.subject, video.subject), extra=extra)
    if video.path == "attack/s05/0.mp4":  # it keeps an attack's pixels, so every model rejects it
        return replace(video, label="bona_fide", attack_type="")
    if video.path == "attack/s06/0.mp4":
        return replace(video, status="failed", head_frames=0, reason=f"cannot open {folder}/private/{video.path}")
    return video
