"""A project under DVC's own commands."""

import io
import re
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pytest

import padflow as library
from padflow.core.project import Project
from padflow.project import dvc_files
from padflow.project.dependencies import VERSIONS_LINK
from padflow.settings import Settings
from padflow.settings.file import load_settings, parse_yaml, render
from tests.projects import add_video, call, change, commit_all, digests, dvc, padflow, sample

ROOT = Path(__file__).parents[2]


def stages_run(said):
    return re.findall(r"Running stage '(\w+)'", said)


def test_the_repository_is_a_project_like_any_new_one():
    assert (ROOT / "params.yaml").read_text() == render(Settings())
    assert parse_yaml((ROOT / "dvc.yaml").read_bytes(), "") == dvc_files.pipeline(Project(ROOT), Settings())
    assert set(dvc_files.dvc_ignored()) <= set((ROOT / ".dvcignore").read_text().splitlines())
    assert set(dvc_files.GIT_IGNORED) <= set((ROOT / ".gitignore").read_text().splitlines())


@pytest.mark.skipif(
    f"av=={version('av')}" not in (ROOT / "constraints.txt").read_text(),
    reason="the samples' bytes depend on the encoder, and data.dvc is recorded with the pinned PyAV",
)
def test_data_dvc_has_the_hash_of_the_samples(samples, tmp_path):
    padflow("init", tmp_path)
    shutil.copytree(samples, tmp_path / "data", dirs_exist_ok=True)
    shutil.copyfile(ROOT / "data.dvc", tmp_path / "data.dvc")
    assert "up to date" in dvc("status", "data.dvc", cwd=tmp_path)
    assert "cache: false" in (ROOT / "data.dvc").read_text()


def test_a_clean_clone_reproduces_the_same_store_once(finished, tmp_path):
    call("git", "clone", "--quiet", finished, tmp_path / "clone")
    shutil.copytree(finished / "data", tmp_path / "clone/data")
    assert len(stages_run(dvc("repro", cwd=tmp_path / "clone"))) == 6
    assert digests(tmp_path / "clone/store") == digests(finished / "store")
    assert call("git", "status", "--porcelain", cwd=tmp_path / "clone").stdout == ""
    assert stages_run(dvc("repro", cwd=tmp_path / "clone")) == []
    assert "Everything is up to date" in padflow("run", cwd=tmp_path / "clone")


def test_an_experiment_reruns_only_later_stages_and_keeps_faces_out_of_git(copy_of_finished):
    project = copy_of_finished
    said = dvc("exp", "run", "-S", "models=[sbp]", cwd=project)
    assert stages_run(said) == ["features", "train", "evaluate", "report"]
    assert "sbp" in dvc("params", "diff", cwd=project)
    assert "simulated.sbp.acer" in dvc("metrics", "diff", cwd=project)
    dvc("plots", "diff", cwd=project)
    assert "bona_fide_accepted" in (project / "dvc_plots/index.html").read_text()
    in_git = call("git", "log", "--all", "--name-only", "--format=", cwd=project).stdout.split()
    assert {name for name in in_git if "/" in name and not name.startswith(".dvc/")} == {
        "reports/metrics.json",
        "reports/summary.json",
    }


def test_an_older_commit_brings_back_its_store_and_leaves_the_videos(copy_of_finished, finished, samples):
    project = copy_of_finished
    newer = add_video(project, "fay", sample(samples, 6))
    padflow("run", cwd=project)
    assert stages_run(dvc("repro", cwd=project)) == []
    commit_all(project, "Add a person")
    call("git", "checkout", "--quiet", "HEAD~", cwd=project)
    dvc("checkout", cwd=project)
    assert digests(project / "store") == digests(finished / "store")
    assert (project / "reports/index.html").read_bytes() == (finished / "reports/index.html").read_bytes()
    assert newer.exists()


def test_an_upgrade_makes_the_stages_stale(copy_of_finished, tmp_path):
    link = copy_of_finished / VERSIONS_LINK
    installed = shutil.copyfile(link, tmp_path / "versions.py")
    link.unlink()
    link.symlink_to(installed)
    assert "up to date" in dvc("status", cwd=copy_of_finished)
    installed.write_text(installed.read_text().replace('"summary": ', '"summary": 1 + '))
    assert re.search(r"features:\s+changed deps", dvc("status", cwd=copy_of_finished))


def test_dvc_yaml_follows_the_datasets_and_keeps_the_users_own_stage(copy_of_finished):
    project = Project.at(copy_of_finished)
    pipeline = (project / "dvc.yaml").read_text()
    (project / "dvc.yaml").write_text(pipeline.replace("stages:\n", "stages:\n  mine:  # my own\n    cmd: echo\n"))
    project.params.write_text("datasets: {main: {path: data}, more: {path: 'more [videos]'}}  # two\n")
    dvc_files.sync(project, settings := load_settings(project.params))
    stages = parse_yaml((project / "dvc.yaml").read_bytes(), "")["stages"]
    assert (stages["ingest"]["deps"], stages["mine"]) == (
        ["more [videos]"],
        {"cmd": "echo"},
    )
    assert "# two" in project.params.read_text()
    assert load_settings(project.params) == settings
    assert parse_yaml(project.params.read_bytes(), "")["features"]["detector"] == "auto"
    call("git", "check-ignore", "more [videos]/a.mp4", cwd=project.root)


FLAKY = """
from pathlib import Path


class Flaky:
    columns = {"frame": "int32"}

    def recipe(self, clip):
        return {}

    def start(self, clip, emit):
        if Path("out-of-memory").exists() and clip.seed % 2:
            raise MemoryError
        return self

    def add(self, frame):
        pass

    def finish(self):
        pass


def create(settings, option):
    return Flaky()
"""


def test_dvc_tries_again_after_a_failure_that_may_pass(copy_of_finished):
    project = Project.at(copy_of_finished)
    (project / "plugins/features").mkdir(parents=True)
    (project / "plugins/features/flaky.py").write_text(FLAKY)
    change(project, "features.extra=[flaky]", "models=[]")
    (project / "out-of-memory").touch()
    assert "MemoryError" in dvc("repro", "features", cwd=project.root)
    (project / "out-of-memory").unlink()
    assert "features" in stages_run(dvc("repro", "features", cwd=project.root))
    assert set(library.open(project.root).videos.status) == {"ok"}
    assert stages_run(dvc("repro", "features", cwd=project.root)) == []


def test_dvc_sees_a_change_inside_a_linked_folder(copy_of_finished, samples, tmp_path):
    (copy_of_finished / "data/bona_fide/ada").rename(tmp_path / "elsewhere")
    (copy_of_finished / "data/bona_fide/ada").symlink_to(tmp_path / "elsewhere")
    padflow("run", cwd=copy_of_finished)
    assert "up to date" in dvc("status", cwd=copy_of_finished)
    add_video(copy_of_finished, "ada", sample(samples, 6))
    assert re.search(r"modified:\s+data/bona_fide/ada", dvc("status", cwd=copy_of_finished))


def test_experiments_in_a_temporary_workspace_find_the_videos_and_show_in_a_few_columns(copy_of_finished, finished):
    project = copy_of_finished
    dvc("exp", "run", "--temp", "--name", "temp", "-S", "models=[lbp,sbp]", cwd=project)
    dvc("exp", "run", "--queue", "--name", "queued", "-S", "variants.bitrate.kbps=[100]", cwd=project)
    dvc("exp", "run", "--run-all", cwd=project)
    shown = pd.read_csv(io.StringIO(dvc("exp", "show", "--csv", cwd=project)), index_col="Experiment")
    metrics = [name for name in shown if name.startswith("simulated.")]
    assert metrics == [f"simulated.{model}.{name}" for model in ("lbp", "sbp") for name in ("acer", "auc")]
    assert shown.loc[["temp", "queued"], metrics].count(axis=1).tolist() == [4, 2]
    assert not [name for name in shown if name.startswith(("results.", "audit."))]
    table = dvc("exp", "show", "--only-changed", "--drop", "store/|Created|State|Executor", "--md", cwd=project)
    assert max(map(len, table.splitlines())) < 200
    for folder in ("data", "store"):
        assert digests(project / folder) == digests(finished / folder)

    dvc("exp", "remove", "--all", cwd=project)
    padflow("forget", "ada", "--yes", cwd=project)
    cached = [path.read_bytes() for path in project.glob(".dvc/cache/files/md5/*/*")]
    assert not [content for content in cached if b"ada-at-home" in content or b"padflow gallery" in content]
    assert not [content for content in cached if content[8:10] == b'{"']  # weights, as safetensors


def test_no_command_of_dvc_reaches_the_videos_through_their_link(copy_of_finished, finished):
    for command in (["checkout", "--force"], ["gc", "--workspace", "--force"], ["remove", "ingest", "--outs"]):
        subprocess.run(["dvc", *command], cwd=copy_of_finished, capture_output=True)
        assert digests(copy_of_finished / "data") == digests(finished / "data")


def test_a_run_fills_a_cache_that_was_deleted_also_with_a_linked_store(copy_of_finished, tmp_path):
    padflow("run", cwd=copy_of_finished)
    shutil.rmtree(copy_of_finished / ".dvc/cache")
    padflow("run", cwd=copy_of_finished)
    assert "up to date" in dvc("status", cwd=copy_of_finished)
    shutil.rmtree(copy_of_finished / ".dvc/cache")
    (copy_of_finished / "store").symlink_to((copy_of_finished / "store").rename(tmp_path / "disk"))
    padflow("run", cwd=copy_of_finished)
    assert set(digests(tmp_path / "disk").values()) <= set(digests(copy_of_finished / ".dvc/cache").values())


def test_a_dataset_that_dvc_cannot_hash_does_not_stop_the_run(copy_of_finished):
    (copy_of_finished / "data/bona_fide/.dvcignore").touch()  # as a project inside the dataset's folder has
    (copy_of_finished / "reports/index.html").unlink()
    assert "DVC cannot read" in padflow("run", cwd=copy_of_finished)
    assert (copy_of_finished / "reports/index.html").exists()
