"""What a released version stored opens in this one, and work goes on from it with no migration command."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import padflow as library
from padflow.core.project import Project
from padflow.media.pictures import save_picture
from padflow.project.git import git
from tests.conftest import absent
from tests.features.scenes import scene
from tests.projects import PEOPLE, SMALL, add_video, call, change, commit_all, dvc, once, padflow, sample
from tests.stores import tiny_transformer

ROOT = Path(__file__).parents[1]
FORMAT_1 = "29fefe6"
MODELS = ("lbp", "robust")


def unpack_release(folder):
    archive = subprocess.run(["git", "archive", FORMAT_1, "padflow", "flows", "tasks"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        absent(f"needs the commit {FORMAT_1} in git's history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    for name in ("flows", "tasks"):
        (folder / name).rename(folder / "padflow" / name)
    opener = folder / "padflow/media/container.py"  # PyAV 19 has no such argument
    opener.write_text(opener.read_text().replace(', metadata_errors="replace"', ""))


@pytest.fixture
def released(common_folder, samples, tmp_path):
    """A folder with a project, a bundle and a package, all written by the released code."""

    def make(folder):
        unpack_release(folder / "code")
        old = partial(call, sys.executable, "-m", "padflow", env=os.environ | {"PYTHONPATH": str(folder / "code")})
        robust = f"training.robust={{backbone: '{tiny_transformer(folder / 'vit')}', pairs: 8}}"
        settings = [*SMALL, "models=[lbp, robust]", robust]
        old("init", project := folder / "study", *(word for item in settings for word in ("--set", item)), cwd=folder)
        for number, person in enumerate([*PEOPLE, "fay"], 1):
            add_video(project, person, sample(samples, number))
        for number in (1, 2):  # which this version keeps in one file
            save_picture(scene(("collins", 240, 135, 90 + 20 * number)), project / f"data/bona_fide/ada/{number}.png")
        old("run", "--until", "ingest", cwd=project)
        old("forget", "fay", "--yes", cwd=project)
        old("run", cwd=project)
        small_face = folder / "small-face.png"  # whose wide view is now wider than it was
        save_picture(scene(("collins", 300, 200, 70), size=(640, 480)), small_face)
        for model in MODELS:
            old("export", model, folder / model, cwd=project)
            old("score", folder / model, sample(samples, 7), small_face.name, "--out", f"{model}.csv", cwd=folder)
        old("handoff", folder / "package", "--with", "features", cwd=project)
        commit_all(project, "Results")
        shutil.copy(ROOT / "padflow/core/versions.py", folder / "code/padflow/core")  # as `pip install --upgrade` would

    return shutil.copytree(once(common_folder / "released", make), tmp_path / "released", symlinks=True)


def scores_in(folder):
    return pd.read_parquet(folder / "store/scores/scores.parquet").merge(library.open(folder).videos)


@pytest.mark.parametrize("command", ["padflow run", "dvc repro"])
def test_a_project_goes_on_with_its_videos_and_splits(released, samples, command):
    project = released / "study"
    assert "store/splits.csv" in git(project, "ls-files")
    before = library.open(project).videos
    stills = before.video_id[before.path.str.endswith(".png")]
    summaries = [library.open(project).summary(still) for still in stills]
    assert len(scores_in(project).dropna(subset="score")) > 5
    (project / "reports/tables/mine.tex").write_text("mine")
    said = call(*command.split(), cwd=project).stdout
    assert "features: 21 jobs done" in said  # the crops' algorithm has changed
    columns = ["video_id", "split", "label", "status"]  # the simulator has changed too, so its clips are made again
    pd.testing.assert_frame_equal(library.open(project).videos[columns], before[columns])
    assert (project / "reports/tables/mine.tex").exists()
    store = library.open(project)
    files = {store.file(video_id, "crops").path for video_id in store.videos.video_id}
    assert files == set((project / "store/features/crops").iterdir())
    assert len({store.file(still, "crops").path for still in stills}) == 1
    np.testing.assert_equal([store.summary(still) for still in stills], summaries)

    call(*command.split(), cwd=project)  # `dvc repro` had read dvc.yaml before padflow brought it up to date
    assert json.loads(dvc("status", "--json", cwd=project)) == {}
    commit_all(project, "Upgrade")
    assert "store/" not in git(project, "ls-files")
    assert "show faces" in (project / "dvc.yaml").read_text()


def test_its_forgotten_people_stay_out_and_its_handoffs_are_known(released, samples):
    project = released / "study"
    add_video(project, "fay", sample(samples, 8))
    change(Project.at(project), "datasets={lab: {path: data}}")
    padflow("run", "--until", "ingest", cwd=project)
    assert list(library.open(project).videos.subject.unique()) == PEOPLE
    assert "the past handoff" in padflow("forget", "ada", "--yes", cwd=project)


@pytest.mark.parametrize("model", MODELS)
def test_a_bundle_gives_the_same_scores(released, samples, model):
    said = padflow("score", model, sample(samples, 7), "small-face.png", "--no-whole", "--out", "now.csv", cwd=released)
    now, then = (pd.read_csv(released / name, dtype=str) for name in ("now.csv", f"{model}.csv"))
    assert now[then.columns].equals(then)
    assert "trained on simulated attacks alone" in said


def test_a_package_gives_the_same_scores(released):
    assert "is intact" in padflow("verify", "package", cwd=released)
    padflow("init", "mine", "--from", "package", cwd=released)
    change(Project.at(released / "mine"), f"training.robust.backbone={released / 'vit'}")  # a package names no path
    padflow("run", cwd=released / "mine")
    now, then = (scores_in(released / folder).groupby("model").score.agg(list) for folder in ("mine", "package"))
    assert now["lbp"] == then["lbp"]
    assert len(now["robust"]) == len(then["robust"])  # it learns in another way now, from the views in the package
