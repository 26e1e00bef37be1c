import hashlib
import io
import shutil

import pandas as pd
import pytest

import padflow as library
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.project import versioning
from padflow.project.forget import forget
from padflow.project.handoff import hand_off
from tests import stages
from tests.projects import add_video, call, commit_all, digests, dvc, padflow, sample
from tests.stages import run_stages


def update(project):
    return stages.update(Project.at(project))


def files_of(project, subject):
    """Digests of the subject's variants and features, found through the store's own tables."""
    videos = library.open(project).videos.query("subject == @subject")
    files = pd.read_parquet(project / "store/features/files.parquet")
    return {*videos.digest[videos.variant != "raw"], *files.digest[files.video_id.isin(videos.video_id)]}


def mixed(project):
    folders = [project / "store/models", project / "store/scores"]
    pages = [digests(project / "reports")[name] for name in ("index.html", "gallery.html")]
    return {*pages, *(digest for folder in folders for digest in digests(folder).values())}


def names(content, subject):
    if content.startswith(b"PAR1"):
        return subject in set(pd.read_parquet(io.BytesIO(content)).get("subject", ()))
    return f"{subject}-at-home".encode() in content or f",{subject},".encode() in content


def sha256(contents):
    return {hashlib.sha256(content).hexdigest() for content in contents}


def test_push_uploads_no_video_and_forget_leaves_nothing_of_the_person(with_remote, remote, samples, tmp_path):
    project = with_remote
    gone, kept = files_of(project, "ada") | mixed(project), files_of(project, "ben")
    hand_off(Project.at(project), tmp_path / "package")
    for number, committed in ((6, False), (7, True)):  # one version that git never sees, and one that it does
        add_video(project, "ada", sample(samples, number))
        update(project)
        gone |= files_of(project, "ada") | mixed(project)
        if committed:
            commit_all(project, "Film again")
        dvc("push", "--all-commits" if committed else "--quiet", cwd=project)
    pushed = remote.contents()
    assert sha256(pushed) & gone
    assert not [content for content in pushed if b"ftyp" in content[:12] or content.startswith(b"\xff\xd8")]
    assert not [content for content in pushed if b"data:image/jpeg" in content]

    before = digests(project / "store")
    listing = padflow("forget", "ada", cwd=project)
    assert digests(project / "store") == before
    for expected in ("First run", "Film again", "ada-at-home.mp4", str(tmp_path / "package"), "add --remote", "--yes"):
        assert expected in listing

    padflow("forget", "Ada", "--yes", cwd=project)
    padflow("forget", "ada", "--yes", "--remote", cwd=project)  # an afterthought, when the manifests are gone
    folders = [project / name for name in ("store", "reports", ".padflow", ".dvc")]
    local = [path.read_bytes() for folder in folders for path in folder.rglob("*") if path.is_file()]
    for contents in (local, remote.contents()):
        assert not sha256(contents) & gone
        assert not [content for content in contents if names(content, "ada")]
    assert files_of(project, "ben") == kept <= set(digests(project / "store").values())
    assert kept <= set(digests(project / ".dvc/cache").values())
    assert kept & sha256(pushed) <= sha256(remote.contents())

    shutil.copytree(project / "data/bona_fide/ada", project / "data/bona_fide/under-another-name")
    assert "changed" in dvc("status", cwd=project)
    ran = update(project)
    assert set(library.open(project).videos.subject) == {"ben", "cyd", "dee", "eli"}
    assert (ran["ingest"], ran["variants"], ran["features"], bool(ran["train"])) == ([], [], [], True)
    dvc("push", cwd=project)
    assert "in sync" in dvc("status", "--cloud", cwd=project)


def test_a_commit_from_before_the_person_came_loses_nothing(copy_of_finished, finished, samples):
    add_video(copy_of_finished, "fay", sample(samples, 6))
    update(copy_of_finished)
    commit_all(copy_of_finished, "Add a person")
    said = forgotten(copy_of_finished, "fay")
    assert ("Add a person" in said, "First run" in said) == (True, False)
    assert set(digests(finished / ".dvc/cache")) <= set(digests(copy_of_finished / ".dvc/cache"))


def forgotten(project, subject, *, remotes=False):
    return "\n".join(forget(Project.at(project), subject, dataset=None, remotes=remotes, remove=True))


def test_a_video_that_was_misfiled_under_the_person_stays_with_its_owner(copy_of_finished):
    project, kept = copy_of_finished, files_of(copy_of_finished, "ben")
    right, wrong = project / "data/bona_fide/ben/ben-at-home.mp4", project / "data/bona_fide/ada/misfiled.mp4"
    for source, target in ((right, wrong), (wrong, right)):
        source.rename(target)
        run_stages(Project.at(project), "ingest")
        versioning.commit(Project.at(project), ["ingest"])
    said = forgotten(project, "ada")
    assert 'Kept: bona_fide/ben/ben-at-home.mp4 was theirs, and is now "ben"' in said
    assert f"the original {right}" not in said
    assert update(project)["features"] == []
    assert files_of(project, "ben") == kept


def test_a_clone_clears_what_another_pushed_without_a_commit_and_all_can_still_pull(
    copy_of_finished, samples, tmp_path
):
    project, remote, clone = copy_of_finished, tmp_path / "remote", tmp_path / "clone"
    dvc("remote", "add", "--default", "storage", remote, cwd=project)
    commit_all(project, "Add a remote")
    dvc("push", cwd=project)
    add_video(project, "ada", sample(samples, 6)).rename(project / "data/bona_fide/ada/second.mp4")
    add_video(project, "ada", sample(samples, 1))
    update(project)
    dvc("push", cwd=project)
    call("git", "clone", "--quiet", project, clone)
    with pytest.raises(PadflowError, match="dvc pull"):
        forgotten(clone, "ada", remotes=True)
    dvc("pull", "--allow-missing", cwd=clone)
    assert "from no version known here" in forgotten(clone, "ada", remotes=True)
    assert not files_of(project, "ada") & set(digests(remote).values())

    commit_all(clone, "Forget")
    dvc("push", cwd=clone)
    call("git", "clone", "--quiet", clone, tmp_path / "third")
    dvc("pull", "--allow-missing", cwd=tmp_path / "third")
    assert files_of(tmp_path / "third", "ben") & set(digests(tmp_path / "third/store").values())
    assert not (tmp_path / "third/store/models").exists()


def test_forgetting_again_keeps_the_models_that_were_trained_without_the_person(copy_of_finished):
    forgotten(copy_of_finished, "ada")
    update(copy_of_finished)
    before = digests(copy_of_finished / "store"), digests(copy_of_finished / ".dvc/cache")
    forgotten(copy_of_finished, "ada")
    assert (digests(copy_of_finished / "store"), digests(copy_of_finished / ".dvc/cache")) == before


def test_an_empty_file_does_not_make_two_people_one(copy_of_finished):
    for person in ("ada", "ben"):
        (copy_of_finished / "data/bona_fide" / person / "empty.mp4").touch()
    run_stages(Project.at(copy_of_finished), "ingest")
    forgotten(copy_of_finished, "ada")
    run_stages(Project.at(copy_of_finished), "ingest")
    assert list(library.open(copy_of_finished).videos.query("status == 'failed'").subject) == ["ben"]


def test_the_name_leaves_a_split_table_that_was_saved_from_a_spreadsheet(copy_of_finished):
    table = copy_of_finished / "store/splits.csv"
    lines = table.read_text().splitlines()
    table.write_bytes(table.read_text().replace(",", ";").encode("utf-16"))
    forgotten(copy_of_finished, "ada")
    assert table.read_text().splitlines() == [line for line in lines if ",ada," not in line] != lines


def test_a_slip_in_the_split_table_stops_it_before_anything_is_removed(copy_of_finished):
    table = copy_of_finished / "store/splits.csv"
    table.write_text(table.read_text().replace(",ben,", ',"ben,'))
    before = digests(copy_of_finished / "store")
    with pytest.raises(PadflowError, match=r"splits\.csv line 3"):
        forgotten(copy_of_finished, "ada")
    assert digests(copy_of_finished / "store") == before


def test_another_spelling_finds_the_person_and_their_handoffs_and_a_near_one_is_named(
    copy_of_finished, samples, tmp_path
):
    hand_off(Project.at(copy_of_finished), tmp_path / "package")
    add_video(copy_of_finished, "A.D.A", sample(samples, 6))
    add_video(copy_of_finished, "Ádá", sample(samples, 7))
    run_stages(Project.at(copy_of_finished), "ingest")
    said = forgotten(copy_of_finished, "a_da")
    assert f"the past handoff {tmp_path / 'package'}" in said
    assert 'Kept: "Ádá" counts as another subject' in said
    assert set(library.open(copy_of_finished).videos.subject) == {"Ádá", "ben", "cyd", "dee", "eli"}


@pytest.mark.parametrize("remote", ["s3"], indirect=True)
def test_a_remote_that_refuses_stops_it_before_anything_is_removed(with_remote, monkeypatch, tmp_path):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_PROFILE"):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    before = digests(with_remote / "store")
    assert "cannot be listed" in padflow("forget", "ada", "--yes", "--remote", cwd=with_remote, ok=False)
    assert digests(with_remote / "store") == before


def test_an_unknown_subject_gets_the_nearest(copy_of_finished):
    with pytest.raises(PadflowError, match='Did you mean "ada"'):
        forgotten(copy_of_finished, "adam")
