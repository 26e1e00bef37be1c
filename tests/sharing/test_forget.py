import hashlib
import io
import shutil

import pandas as pd
import pytest

import padflow as library
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.flows import versioning
from padflow.flows.forget import forget
from padflow.flows.handoff import hand_off
from tests.projects import add_video, commit_all, digests, dvc, padflow, sample
from tests.stages import run_stages

STAGES = ("ingest", "variants", "features", "train", "evaluate", "report")


def update(project):
    ran = run_stages(Project.at(project), *STAGES)
    versioning.commit(Project.at(project), STAGES)
    return ran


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
    said = "\n".join(forget(Project.at(copy_of_finished), "fay", dataset=None, remotes=False, remove=True))
    assert ("Add a person" in said, "First run" in said) == (True, False)
    assert set(digests(finished / ".dvc/cache")) <= set(digests(copy_of_finished / ".dvc/cache"))


def test_an_unknown_subject_gets_the_nearest(copy_of_finished):
    with pytest.raises(PadflowError, match='Did you mean "ada"'):
        list(forget(Project.at(copy_of_finished), "adam", dataset=None, remotes=False, remove=True))
