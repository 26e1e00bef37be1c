"""Shortcuts planted in encoded clips, found through the real stages."""

import json
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
from skimage.data import astronaut

from padflow.core.errors import PadflowError
from padflow.core.project import GALLERY_PAGE, METRICS, REPORT_PAGE, Project
from tests.clips import scene, write_clip
from tests.stages import make_project, run_stages

SUBJECTS = 12
STAGES = ("ingest", "variants", "features", "train", "evaluate")
PLAIN = ("models=[]", "variants.bitrate.kbps=[]")
HEAD = cv2.resize(astronaut()[40:210, 145:310], (64, 64), interpolation=cv2.INTER_AREA)


def frames(subject, take):
    """One backdrop per subject. Each take has its own light, framing and noise."""
    rng = np.random.default_rng([subject, take + 2])
    picture = scene(192, 144, seed=subject)
    top, left = rng.integers(36, 44), rng.integers(60, 68)
    picture[top : top + 64, left : left + 64] = HEAD
    noise = rng.normal(0, rng.uniform(2, 4), (3, *picture.shape))
    return (picture * rng.uniform(0.85, 1.1) + noise).clip(0, 255).astype(np.uint8)


def clip(project, label, subject):
    return project / f"data/{label}/person{subject:02}/clip.mp4"


def audit(project):
    run_stages(project, *STAGES, accept_removals=True)
    return json.loads((project / METRICS).read_bytes())["audit"]


def flagged(findings):
    return [name for name, finding in findings.items() if finding["verdict"] == "flagged"]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    project = make_project(tmp_path_factory.mktemp("clean"), *PLAIN, "variants.replay.per_video=0")
    for subject in range(SUBJECTS):
        for take, label in enumerate(("bona_fide", "attack")):
            write_clip(clip(project, label, subject), frames(subject, take))
    run_stages(project, *STAGES)
    return project


@pytest.fixture
def project(clean, tmp_path):
    return Project.at(shutil.copytree(clean.root, tmp_path / "copy"))


def test_a_clean_set_passes(clean):
    findings = audit(clean)
    names = ("container_real", "face_masked_real", "face_failures_real", "duplicates")
    assert [findings[name]["verdict"] for name in names] == ["passed"] * 4


def test_another_codec_setting_for_attacks_is_flagged(project):
    for subject in range(SUBJECTS):
        write_clip(clip(project, "attack", subject), frames(subject, 1), crf=23)
    assert "container_real" in flagged(audit(project))


def test_a_corner_mark_on_attacks_is_flagged_with_its_place(project):
    for subject in range(SUBJECTS):
        marked = frames(subject, 1)
        marked[:, -10:-3, -10:-3] = 255
        write_clip(clip(project, "attack", subject), marked)
    findings = audit(project)
    assert flagged(findings) == ["face_masked_real"]
    assert findings["face_masked_real"]["cue"] == "bottom right"


def test_a_mark_beside_the_chin_is_flagged(project):
    for subject in range(SUBJECTS):
        marked = frames(subject, 1)
        marked[:, 92:104, 114:122] = (230, 170, 140)
        write_clip(clip(project, "attack", subject), marked)
    assert "face_masked_real" in flagged(audit(project))


def test_real_attacks_that_show_a_hand_and_a_phone_are_flagged(real_attacks, tmp_path):
    table = pd.read_csv(real_attacks / "videos.csv").query("group in ('live', 'screen') and path.str.endswith('jpg')")
    table.groupby(["subject", "label"]).head(4).to_csv(tmp_path / "videos.csv", index=False)
    for name in pd.read_csv(tmp_path / "videos.csv").path:
        shutil.copy(real_attacks / name, tmp_path)
    project = make_project(tmp_path.with_name("on-real"), *PLAIN, f"datasets.main.path={tmp_path}")
    assert audit(project)["face_masked_real"]["verdict"] == "flagged"


def test_one_video_in_two_splits_under_another_name_stops_the_run_or_is_flagged(project):
    rows = [
        f"{label}/person{n:02}/clip.mp4,p{n},{label},{('train', 'dev', 'test')[n % 3]}"
        for n in range(SUBJECTS)
        for label in ("bona_fide", "attack")
    ]
    (project / "data/videos.csv").write_text(
        "\n".join(["path,subject,label,split", *rows, "other.mp4,stranger,bona_fide,test"])
    )
    shutil.copy(clip(project, "bona_fide", 0), project / "data/other.mp4")
    with pytest.raises(PadflowError, match=r"person00/clip.mp4 is in train and main/other.mp4 is in test"):
        audit(project)
    smaller = [cv2.resize(frame, (160, 120), interpolation=cv2.INTER_AREA) for frame in frames(0, 0)]
    write_clip(project / "data/other.mp4", smaller, crf=30)
    findings = audit(project)
    assert flagged(findings) == ["duplicates"]
    assert findings["duplicates"]["nearly_identical_pairs"] >= 1
    run_stages(project, "report")
    assert "other.mp4" in (project / GALLERY_PAGE).read_text()
    assert "other.mp4" not in (project / REPORT_PAGE).read_text()
    assert "other.mp4" not in (project / METRICS).read_text()


def test_attacks_that_lose_their_faces_are_flagged(project):
    for subject in range(8):
        write_clip(clip(project, "attack", subject), [scene(192, 144, seed=subject)] * 3)
    assert "face_failures_real" in flagged(audit(project))


def test_container_facts_do_not_tell_a_replay_from_its_sham(project):
    shutil.rmtree(project / "data/attack")
    make_project(project.root, *PLAIN, "variants.replay.per_video=1")
    assert audit(project)["container_simulated"]["verdict"] in ("passed", "expected")
