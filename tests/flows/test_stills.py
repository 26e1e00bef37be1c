"""A subject's stills share their files, and behave as if each had its own."""

import hashlib
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

import padflow
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.media.pictures import save_picture
from padflow.project import versioning
from padflow.project.forget import forget
from padflow.project.handoff import hand_off
from padflow.stages import groups
from tests.features.scenes import scene
from tests.projects import call, change, once
from tests.stages import make_project, run_stages, update

PEOPLE = ["ada", "ben", "cyd", "dee"]
EARLY = ("ingest", "variants", "features")
PLAIN = ["models=[lbp]", "variants.replay.per_video=0", "evaluation.bootstrap=50", "evaluation.permuted_labels=false"]


def add_still(project, label, person, number):
    picture = scene(("collins", 120 + 3 * PEOPLE.index(person), 100, 70 + 5 * number), size=(240, 200))
    picture[:: 2 if label == "attack" else 1000] //= 2
    (path := project / f"data/{label}/{person}/{label}{'s' * number}.png").parent.mkdir(parents=True, exist_ok=True)
    save_picture(picture, path)
    return path


@pytest.fixture
def project(common_folder, tmp_path):
    def make(folder):
        project = make_project(folder, *PLAIN)
        versioning.create_repository(project, join=False)
        for person, label, number in product(PEOPLE, ["bona_fide", "attack"], range(2)):
            add_still(project, label, person, number)
        update(project, EARLY)

    return Project.at(shutil.copytree(once(common_folder / "stills", make), tmp_path / "project", symlinks=True))


def crops_by_path(project):
    store = padflow.open(project.root)
    return {row.path: store.crops(row.video_id) for row in store.videos.query("status != 'failed'").itertuples()}


def count_files(project, folder):
    return len(list((project / "store" / folder).iterdir()))


def test_a_subject_has_one_file_whose_rows_are_those_of_single_stills(project, monkeypatch):
    save_picture(scene(size=(240, 200)), project / "data/attack/ada/nobody.png")
    run_stages(project, *EARLY)
    together = crops_by_path(project)
    assert (count_files(project, "features/crops"), count_files(project, "thumbnails")) == (4, 4)
    assert not (project / "store/features/summary").exists()
    assert sorted(map(len, together.values())) == [0] + [1] * 16

    monkeypatch.setattr(groups, "_parts", lambda stills: [[still] for still in stills])
    run_stages(project, *EARLY)
    assert count_files(project, "features/crops") == 17
    np.testing.assert_equal(crops_by_path(project), together)


def test_a_new_still_costs_its_subject_alone_and_changes_no_other_stills_digest(project):
    before = pd.read_parquet(project / "store/features/files.parquet")
    add_still(project, "attack", "ben", 3)
    ran = run_stages(project, *EARLY)
    assert [name.split("/")[1] for name in ran["ingest"] + ran["features"]] == ["ben", "ben"]
    assert set(before.digest) < set(pd.read_parquet(project / "store/features/files.parquet").digest)


def test_a_subject_with_many_stills_has_several_groups(project, monkeypatch):
    before = crops_by_path(project)
    monkeypatch.setattr(groups, "STILLS_PER_GROUP", 2)
    run_stages(project, *EARLY)
    assert 4 < count_files(project, "features/crops") <= 8
    np.testing.assert_equal(crops_by_path(project), before)


def test_a_bad_still_costs_only_itself_and_a_turned_one_is_recorded(project):
    (project / "data/attack/ada/broken.png").write_bytes(b"not a picture")
    upright = project / "data/bona_fide/ada/bona_fide.png"
    picture = next(iter(padflow.Decoding(padflow.Source(upright)))).rgb()
    save_picture(np.rot90(picture), upright.with_name("sideways.png"))
    run_stages(project, *EARLY)
    videos, crops = padflow.open(project.root).videos.set_index("path"), crops_by_path(project)
    assert list(videos.index[videos.status != "ok"]) == ["attack/ada/broken.png"]
    turned = videos.loc["bona_fide/ada/sideways.png"]
    assert (turned.rotation, turned.width, turned.reason[:20]) == (90, 240, "turned by 90 degrees")
    np.testing.assert_equal(crops["bona_fide/ada/sideways.png"], crops["bona_fide/ada/bona_fide.png"])
    assert run_stages(project, *EARLY) == {stage: [] for stage in EARLY}


def test_a_summary_on_demand_is_the_one_that_would_be_stored(project):
    first = padflow.open(project.root).videos.iloc[0]
    computed = padflow.open(project.root).summary(first.video_id)
    (project / "data" / first.path).rename(project / "aside")
    with pytest.raises(PadflowError, match=r"absent here or has changed.*features\.extra"):
        padflow.open(project.root).summary(first.video_id)
    (project / "aside").rename(project / "data" / first.path)
    change(project, "features.extra=[summary]")
    run_stages(project, "features")
    assert padflow.open(project.root).has(first.video_id, "summary")
    np.testing.assert_equal(padflow.open(project.root).summary(first.video_id), computed)


def test_a_report_is_written_with_the_stills_and_from_a_package_without_them(project, tmp_path):
    run_stages(project, "train", "evaluate", "report")
    hand_off(project, tmp_path / "package", ["features"])
    call("padflow", "init", tmp_path / "theirs", "--from", tmp_path / "package")
    run_stages(theirs := Project.at(tmp_path / "theirs"), "train", "evaluate", "report")
    ours, others = (sorted(pd.read_parquet(p / "store/scores/scores.parquet").score) for p in (project, theirs))
    assert ours == others
    assert "are not on this machine" in (theirs / "reports/index.html").read_text()
    assert "are not on this machine" not in (project / "reports/index.html").read_text()


def test_forget_reaches_a_still_that_once_lay_in_another_subjects_file(project):
    def files_with(path):
        store = padflow.open(project.root)
        (video_id,) = store.videos.video_id[store.videos.path == path]
        return {store.file(video_id, "crops").path}

    def hashes(paths):
        return {hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path.is_file()}

    last = padflow.open(project.root).videos.query("subject == 'ada'").sort_values("digest").path.iloc[-1]
    gone, kept = hashes(files_with(last)), hashes(files_with("attack/cyd/attack.png"))  # it is not named after `last`
    (project / "data" / last).rename(project / "data/attack/ben/misfiled.png")
    update(project, EARLY)
    gone |= hashes(files_with("attack/ben/misfiled.png"))
    assert gone | kept <= hashes(project.root.rglob("*"))

    list(forget(project, "ben", dataset=None, remotes=False, remove=True))
    left = hashes(project.root.rglob("*"))
    assert (left & gone, left & kept) == (set(), kept)
    assert all(map(len, crops_by_path(project).values()))
    update(project, EARLY)
    assert padflow.open(project.root).videos.subject.value_counts().to_dict() == {"ada": 3, "cyd": 4, "dee": 4}
