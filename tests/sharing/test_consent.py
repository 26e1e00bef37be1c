"""A forgotten person stays out, and their name leaves what padflow, DVC and Prefect wrote."""

import io
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import padflow as library
from padflow.core.project import Project
from padflow.sharing.mentions import mentions, name_pattern
from tests.projects import PEOPLE, add_video, call, change, commit_all, digests, dvc, padflow, sample
from tests.stages import run_stages, update

NAME = "zenobia"


def files_with_the_name(*folders):
    def has_it(content):
        if content.startswith(b"PAR1"):
            content = pd.read_parquet(io.BytesIO(content)).drop(columns="pixels", errors="ignore").to_csv().encode()
        return NAME.encode() in content

    paths = (path for folder in folders for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path for path in paths if has_it(path.read_bytes())}


def test_the_name_is_left_only_in_the_users_own_files_which_are_listed(copy_of_finished, samples, tmp_path):
    project, environment = copy_of_finished, os.environ | {"DVC_SITE_CACHE_DIR": str(tmp_path / "site")}
    add_video(tmp_path / "disk", NAME, sample(samples, 6)).with_name(f"{NAME}-broken.mp4").write_text("junk")
    (project / "data/bona_fide" / NAME).symlink_to(tmp_path / "disk/data/bona_fide" / NAME)
    change(Project.at(project), f'datasets.main.rotations={{"bona_fide/{NAME}/{NAME}-at-home.mp4": 0}}')
    dvc("remote", "add", "--default", "storage", tmp_path / "remote", cwd=project)
    padflow("run", cwd=project, env=environment)
    commit_all(project, "Add a person")
    dvc("push", cwd=project, env=environment)
    (project / "notes.md").write_text(f"Ask {NAME.title()} about the light.")
    (project / "data/consent.csv").write_text(f"{NAME},yes")
    assert files_with_the_name(project / ".padflow/prefect")
    assert "splits.csv" not in call("git", "log", "--name-only", cwd=project).stdout

    said = padflow("forget", NAME, "--yes", "--remote", cwd=project, env=environment)
    assert files_with_the_name(project, tmp_path / "remote", tmp_path / "site") == {project / "data/consent.csv"}
    own = said.partition("your own files that have their name:\n")[2].partition("  other subjects' videos")[0]
    assert set(map(Path, own.split())) == {project / "notes.md", project / "data/consent.csv"}
    assert "Prefect server" in said
    padflow("run", cwd=project, env=environment)
    assert files_with_the_name(project) == {project / "data/consent.csv"}


@pytest.mark.parametrize("without_store", [False, True])
def test_a_forgotten_person_stays_out_of_a_renamed_dataset_and_a_namesake_stays_in(
    copy_of_finished, samples, without_store
):
    project = Project.at(copy_of_finished)
    padflow("forget", "ada", "--yes", cwd=project.root)
    add_video(project.root, "ada", sample(samples, 6))  # another take, with other bytes
    add_video(project / "elsewhere", "ada", sample(samples, 7))
    if without_store:
        shutil.rmtree(project / "store")
        shutil.rmtree(project / "reports")
    change(project, "datasets={lab: {path: data}, other: {path: elsewhere/data}}")
    run_stages(project, "ingest")
    people = library.open(project.root).videos.groupby("dataset").subject.agg(list).to_dict()
    assert people == {"lab": PEOPLE[1:], "other": ["ada"]}
    assert str(project / "data/bona_fide/ada") not in (project.state_dir / "digests.json").read_text()


def test_forgetting_after_a_rename_reaches_the_versions_under_the_old_name(copy_of_finished, samples):
    project = Project.at(copy_of_finished)
    old = set(digests(project / "store/features/crops").values())
    add_video(project.root, "ada", sample(samples, 6))  # in place of her first video
    change(project, "datasets={lab: {path: data}}")
    update(project, ["ingest", "variants", "features"])
    hers = old - set(digests(project / "store/features/crops").values())
    assert hers <= set(digests(project / ".dvc/cache").values())
    padflow("forget", "ada", "--yes", cwd=project.root)
    assert hers
    assert not hers & set(digests(project / ".dvc/cache").values())


def test_after_a_remote_is_cleared_a_push_and_a_pull_are_complete(with_remote, samples, tmp_path):
    """The person leaves and the store goes back to a folder listing that the remote has had before."""
    project = Project.at(with_remote)
    commit_all(project.root, "Add a remote")
    dvc("push", cwd=project.root)
    padflow("forget", "ada", "--yes", "--remote", cwd=project.root)
    (project / "forgotten.txt").unlink()  # she consents again, so every file is made again as it was
    update(project)
    commit_all(project.root, "Take her back")
    dvc("push", cwd=project.root)
    call("git", "clone", "--quiet", project.root, tmp_path / "clone")
    dvc("pull", "--allow-missing", cwd=tmp_path / "clone")
    pushed = {name: d for name, d in digests(project / "store").items() if not name.startswith(("clips", "thumb"))}
    assert digests(tmp_path / "clone/store") == pushed


def test_only_the_projects_own_remotes_are_cleared_and_one_can_be_named(copy_of_finished, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_GLOBAL_CONFIG_DIR", str(tmp_path / "global"))
    for name, level in (("first", "--project"), ("second", "--local"), ("unrelated", "--global")):
        dvc("remote", "add", level, name, tmp_path / name, cwd=copy_of_finished)
        dvc("push", "--remote", name, cwd=copy_of_finished)
    pushed = digests(tmp_path / "first")

    def untouched():
        return [name for name in ("first", "second", "unrelated") if digests(tmp_path / name) == pushed]

    assert "not a DVC remote of this project" in padflow(
        "forget", "ada", "--yes", "--remote", "unrelated", cwd=copy_of_finished, ok=False
    )
    assert "the DVC remote first, unless" in padflow(
        "forget", "ada", "--yes", "--remote", "second", cwd=copy_of_finished
    )
    assert untouched() == ["first", "unrelated"]
    padflow("forget", "--remote", "ada", "--yes", cwd=copy_of_finished)
    assert untouched() == ["unrelated"]
    assert digests(tmp_path / "first") == digests(tmp_path / "second")


@pytest.mark.parametrize(
    ("text", "encoding", "found"),
    [
        ("ZOË_lee.mp4", "utf-8", True),
        ("x;Zoë Lee", "utf-16", True),
        ("Zoë Lee", "cp1252", True),
        ("Zoë Leek", "utf-8", False),
    ],
)
def test_a_name_is_found_as_people_write_it(tmp_path, text, encoding, found):
    (tmp_path / "list.csv").write_bytes(text.encode(encoding))
    assert mentions(tmp_path / "list.csv", name_pattern("zoë-lee")) == found


def test_a_receiver_of_features_can_forget_a_pseudonym(copy_of_finished, tmp_path):
    padflow("handoff", tmp_path / "sent", "--with", "features", cwd=copy_of_finished)
    padflow("init", "mine", "--from", "sent", cwd=tmp_path)
    theirs = library.open(tmp_path / "mine").videos.query("variant == 'raw'").iloc[0]
    assert list(tmp_path.glob(f"mine/store/features/*/{theirs.digest[:16]}_*"))
    padflow("forget", theirs.subject, "--yes", cwd=tmp_path / "mine")
    assert not list(tmp_path.glob(f"mine/store/features/*/{theirs.digest[:16]}_*"))


def test_a_notice_about_their_other_files_does_not_bring_the_name_back(copy_of_finished):
    for name in ("ada", "ben"):
        (copy_of_finished / "data/bona_fide" / name / "selfie.heic").touch()
    padflow("forget", "ada", "--yes", cwd=copy_of_finished)
    run_stages(Project.at(copy_of_finished), "ingest")
    page = (copy_of_finished / "reports/inventory.html").read_text()
    assert ("ada/selfie" in page, "ben/selfie" in page) == (False, True)
