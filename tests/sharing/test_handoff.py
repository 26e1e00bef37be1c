import hashlib
import json

import pandas as pd
import pytest

import padflow as library
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.project.forget import forget
from padflow.project.handoff import hand_off
from padflow.project.init import init_project
from padflow.sharing import checksums
from padflow.store.result_cache import Result
from tests.projects import PEOPLE, add_video, change, digests, dvc, padflow, sample
from tests.stages import run_stages


@pytest.fixture
def package(copy_of_finished, tmp_path):
    hand_off(Project.at(copy_of_finished), tmp_path / "package")
    return tmp_path / "package"


def scores_in(folder):
    """By the video's content, which is the same under any name."""
    videos = pd.read_parquet(folder / "store/features/videos.parquet")
    return dict(pd.read_parquet(folder / "store/scores/scores.parquet").merge(videos)[["digest", "score"]].values)


def test_by_default_a_package_has_no_face_name_or_path(package, finished, tmp_path):
    assert set(digests(package)) == {
        *("README.md", "SHA256SUMS", "croissant.json", "metrics.json", "params.yaml"),
        *("store/manifest/videos.parquet", "store/manifest/folds.parquet", "store/variants/videos.parquet"),
        *("store/features/videos.parquet", "store/features/files.parquet"),
        *("store/scores/scores.parquet", "store/scores/decisions.parquet", "store/scores/thresholds.parquet"),
    }
    private = ["at-home", str(tmp_path), *(f",{name}," for name in PEOPLE), *library.open(finished).videos.video_id]
    for name in digests(package):
        text = pd.read_parquet(package / name).to_csv() if name.endswith("parquet") else (package / name).read_text()
        assert not [word for word in private if word in text], name
    assert scores_in(package) == scores_in(finished)
    assert library.open(package).videos.subject.nunique() == len(PEOPLE)
    assert "Every attack is simulated" in (package / "README.md").read_text()
    for file in json.loads((package / "croissant.json").read_text())["distribution"]:
        assert digests(package)[file["contentUrl"]] == file["sha256"]


def test_verify_names_each_file_that_is_wrong(package):
    assert "is intact" in padflow("verify", package)
    (package / "metrics.json").unlink()
    (package / "params.yaml").write_text("seed: 1")
    (package / "plugins").mkdir()
    (package / "plugins/x.py").touch()
    said = padflow("verify", package, ok=False)
    assert "missing: metrics.json\nchanged: params.yaml\nnot part of the package: plugins/x.py\n" in said


def test_a_stale_project_is_not_handed_off(copy_of_finished, samples, tmp_path):
    add_video(copy_of_finished, "fay", sample(samples, 6))
    with pytest.raises(PadflowError, match="ingest stage is not up to date"):
        hand_off(Project.at(copy_of_finished), tmp_path / "package")


CRASHING_VARIANT = """
import os
from padflow.variants import Planned

class Crashing:
    def plan(self, parent):
        planned = Planned(tag="x", variant="x", label=parent.label, attack_type="", recipe={})
        return [planned] if parent.subject == "ada" else []

    def render(self, source, outputs):
        os._exit(9)

def create(settings):
    return Crashing()
"""


def test_a_video_that_always_crashes_its_worker_goes_as_a_failed_row_and_hides_no_other_change(
    copy_of_finished, tmp_path
):
    project = Project.at(copy_of_finished)
    (project / "plugins/variants").mkdir(parents=True)
    (project / "plugins/variants/crashing.py").write_text(CRASHING_VARIANT)
    change(project, "variants.extra=[crashing]")
    assert "its worker process died" in padflow("run", "--workers", 1, cwd=project.root)
    sent = hand_off(project, tmp_path / "sent", ["features", "videos"])
    assert list(library.open(sent).videos.query("status != 'ok'").reason) == ["failed in the sender's project"]
    assert scores_in(sent) == scores_in(project.root)

    change(project, "variants.bitrate.kbps=[100]")
    with pytest.raises(PadflowError, match="variants stage is not up to date"):
        hand_off(project, tmp_path / "stale")


def test_a_video_that_crashes_ingest_hides_no_changed_subject(copy_of_finished, samples, tmp_path):
    project = Project.at(copy_of_finished)
    add_video(project.root, "ada", sample(samples, 6)).rename(project / "data/bona_fide/ada/crashes.mp4")
    add_video(project.root, "ada", sample(samples, 1))
    died = Result(error="its worker process died", retry=True)
    run_stages(project, "ingest", "variants", "features", call=lambda job: [died] * len(job.keys))
    assert list(library.open(hand_off(project, tmp_path / "sent")).videos.status).count("failed") == 1

    (project / "data/bona_fide/ben").rename(project / "data/bona_fide/someone-else")
    with pytest.raises(PadflowError, match="ingest stage is not up to date"):
        hand_off(project, tmp_path / "stale")


def test_a_push_that_fails_can_be_given_again_and_forget_knows_the_remote(copy_of_finished, tmp_path):
    (tmp_path / "disk").touch()  # a file, where the remote needs a folder
    command = "handoff", tmp_path / "sent", "--with", "features", "--remote", tmp_path / "disk/shelf"
    assert "run the command again" in padflow(*command, cwd=copy_of_finished, ok=False)
    assert not (tmp_path / "sent").exists()

    (tmp_path / "disk").unlink()
    padflow(*command, cwd=copy_of_finished)
    dvc("get", f"file://{tmp_path / 'sent'}", ".", "--out", "fetched", cwd=tmp_path)
    assert checksums.verify(tmp_path / "fetched") == []
    listing = "\n".join(forget(Project.at(copy_of_finished), "ada", dataset=None, remotes=False, remove=False))
    assert listing.count(f"the remote {tmp_path / 'disk/shelf'}") == 1


@pytest.mark.parametrize("remote", ["sent/shelf", "project/store/shelf", "project/data"])
def test_a_remote_inside_the_package_or_what_padflow_manages_is_refused(copy_of_finished, tmp_path, remote):
    with pytest.raises(PadflowError, match="is inside"):
        hand_off(Project.at(copy_of_finished), tmp_path / "sent", remote=str(tmp_path / remote))


def test_with_features_the_receiver_gets_the_same_scores_without_any_video(copy_of_finished, remote, tmp_path):
    padflow("handoff", tmp_path / "sent", "--with", "features", "--remote", remote.url, cwd=copy_of_finished)
    dvc("get", f"file://{tmp_path / 'sent'}", ".", "--out", "fetched", cwd=tmp_path)
    before = digests(tmp_path / "fetched")
    padflow("init", "mine", "--from", "fetched", cwd=tmp_path)
    padflow("run", cwd=tmp_path / "mine")
    assert scores_in(tmp_path / "mine") == scores_in(copy_of_finished)
    assert not list((tmp_path / "mine").rglob("*.mp4"))
    assert "up to date" in dvc("status", cwd=tmp_path / "mine")
    assert digests(tmp_path / "fetched") == before


def test_without_faces_the_receiver_rebuilds_from_their_own_copy(copy_of_finished, remote, samples, tmp_path):
    padflow("handoff", tmp_path / "sent", "--remote", remote.url, cwd=copy_of_finished)
    padflow("init", tmp_path / "lab")
    dvc("import", f"file://{tmp_path / 'sent'}", ".", "--out", "fetched", cwd=tmp_path / "lab")
    # Other names, another layout, and five videos more than the sender had.
    project = init_project(tmp_path / "mine", package=tmp_path / "lab/fetched", data=samples)
    run_stages(project, "ingest", "variants", "features", "train", "evaluate")
    for folder in ("clips", "features/crops", "features/summary"):
        assert digests(project / "store" / folder) == digests(copy_of_finished / "store" / folder)
    assert scores_in(project.root) == scores_in(copy_of_finished)
    assert (project / "reports/metrics.json").read_text() == (copy_of_finished / "reports/metrics.json").read_text()


def test_with_videos_the_package_is_the_copy_and_a_gap_is_named(copy_of_finished, tmp_path):
    hand_off(Project.at(copy_of_finished), tmp_path / "sent", ["videos"])
    assert set(digests(tmp_path / "sent/videos").values()) == set(digests(copy_of_finished / "data").values())
    project = init_project(tmp_path / "mine", package=tmp_path / "sent")
    next((tmp_path / "sent/videos/main").iterdir()).unlink()
    run_stages(project, "ingest")
    assert sorted(library.open(project.root).videos.reason) == ["", "", "", "", "no file in your copy has its bytes"]


def test_a_path_in_any_setting_stays_behind(copy_of_finished, tmp_path):
    project = Project.at(copy_of_finished)
    project.params.write_text(project.params.read_text().replace("timm/densenet201.tv_in1k", "/home/ada/densenet"))
    hand_off(project, tmp_path / "sent")
    assert "backbone: densenet " in (tmp_path / "sent/params.yaml").read_text()


def test_a_receiver_cannot_change_what_the_sender_has_done(package, samples, tmp_path):
    with pytest.raises(PadflowError, match='"protocols" cannot be changed'):
        init_project(tmp_path / "mine", package=package, data=samples, assignments=["protocols.main.kind=kfold"])


def reseal(package):
    checksums.write_checksums(package, checksums.digests_in(package))


def test_a_package_chooses_no_program_and_brings_no_code(package, samples, tmp_path):
    text = (package / "params.yaml").read_text()
    (package / "params.yaml").write_text(
        text.replace("encoder: builtin", "encoder: ffmpeg").replace("binary: ffmpeg", "binary: ./theirs")
    )
    (package / "plugins/models").mkdir(parents=True)
    (package / "plugins/models/theirs.py").write_text("raise SystemExit")
    reseal(package)
    project = init_project(tmp_path / "mine", package=package, data=samples)
    assert "./theirs" not in project.params.read_text()
    assert not (project / "plugins").exists()


def test_a_package_cannot_write_outside_the_new_project(package, tmp_path):
    files = package / "store/features/files.parquet"
    pd.DataFrame({"path": ["store/features/../../../escaped"]}).to_parquet(files)
    reseal(package)
    with pytest.raises(PadflowError, match="not part of it"):
        init_project(tmp_path / "mine", package=package)
    with (package / "SHA256SUMS").open("a") as listing:
        listing.write(f"{hashlib.sha256().hexdigest()}  store/features/../../../escaped\n")
    with pytest.raises(PadflowError, match="path inside the package"):
        init_project(tmp_path / "mine", package=package)
    assert not (tmp_path / "mine").exists()


def test_git_ignores_a_package_before_its_first_face_is_copied(copy_of_finished, tmp_path, monkeypatch):
    ignored = []
    monkeypatch.setattr(
        "padflow.sharing.handoff.report_progress",
        lambda _: ignored.append(any(tmp_path.glob(".draft-*/package/.gitignore"))),
    )
    hand_off(Project.at(copy_of_finished), tmp_path / "package", ["features"])
    assert set(ignored) == {True}
