"""What is recomputed after each kind of change, and what is left alone."""

import shutil

import pytest

import padflow
from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.core.records import display_name
from padflow.project.status import status
from padflow.stages.planning import pending_jobs
from padflow.stages.table import STAGES
from padflow.store import feature_files
from padflow.store.memo import remove_memos
from padflow.store.parquet import opened
from tests.projects import add_video, change, digests, sample
from tests.projects import padflow as command
from tests.stages import context_of, run_stages

MEDIA_STAGES = ("ingest", "variants", "features")


@pytest.fixture
def project(copy_of_finished):
    return Project.at(copy_of_finished)


def said_by_status(project):
    before = digests(project / "store")
    text = "\n".join(status(project, workers=2))
    assert digests(project / "store") == before
    return text


def splits_of(project):
    return dict(padflow.open(project.root).videos[["subject", "split"]].values)


def test_a_project_that_was_moved_has_nothing_to_do(project):
    assert said_by_status(project).count("up to date") == 6


def test_adding_a_video_computes_only_that_video(project, samples):
    before, splits = digests(project / "store"), splits_of(project)
    add_video(project.root, "fay", sample(samples, 6))
    assert "1 new (bona_fide/fay/fay-at-home.mp4)" in said_by_status(project)
    ran = run_stages(project, *MEDIA_STAGES)
    videos = padflow.open(project.root).videos
    assert {name for names in ran.values() for name in names} == {
        display_name("bona_fide/fay/fay-at-home.mp4", i) for i in videos[videos.subject == "fay"].video_id
    }
    assert splits.items() <= splits_of(project).items()
    per_video = {name: digest for name, digest in before.items() if "_" in name and "models" not in name}
    assert per_video.items() <= digests(project / "store").items()


def test_a_new_test_video_reaches_the_report_without_reading_other_features(project, samples, monkeypatch):
    tested = next(subject for subject, split in splits_of(project).items() if split == "test")
    (project / f"data/bona_fide/{tested}/new.mp4").write_bytes(sample(samples, 6).read_bytes())
    before, read = set((project / "store/features").glob("*/*.parquet")), set()
    monkeypatch.setattr(feature_files, "opened", lambda path: read.add(path) or opened(path))
    ran = run_stages(project, *STAGES)
    assert {"audit of the videos", "head sizes"} <= set(ran["evaluate"])
    assert read
    assert not read & before

    results = {name: digests(project / name) for name in ("store/scores", "reports")}
    remove_memos(project)
    for stage in ("scores", "report"):
        (project / f"store/{stage}/receipts.parquet").unlink()
    run_stages(project, "evaluate", "report")
    assert read & before
    assert {name: digests(project / name) for name in results} == results


@pytest.mark.parametrize(
    ("assignment", "parents"),
    [
        ("seed=0", {"replay", "sham"}),
        ("variants.bitrate.videos=all", {"raw", "replay", "sham"}),
        ("variants.replay.per_video=0", {"raw"}),
    ],
)
def test_bitrate_copies_are_made_of_the_videos_that_are_tested(project, assignment, parents):
    change(project, assignment, "variants.bitrate.kbps=[10]")
    run_stages(project, "variants")
    videos = padflow.open(project.root).videos.set_index("video_id")
    copied = videos.loc[videos.query("variant == 'bitrate'").parent_id]
    assert (set(copied.variant), set(copied.split)) == (parents, {"test"})


def test_lost_splits_are_restored_rather_than_drawn_again(project):
    table = project / "store/splits.csv"
    first = table.read_text()
    table.write_text(first.replace(",dev", ",was").replace(",test\n", ",dev\n").replace(",was", ",test"))
    run_stages(project, "ingest")
    swapped = table.read_text()
    for damage in (table.unlink, lambda: table.write_bytes(b"")):
        damage()
        run_stages(project, "ingest")
        assert table.read_text() == swapped != first


def test_new_bytes_under_an_old_name_are_recomputed(project, samples):
    video_id = padflow.open(project.root).videos.query("subject == 'ada'").video_id.iloc[0]
    before = padflow.open(project.root).summary(video_id)
    add_video(project.root, "ada", sample(samples, 6))
    assert "1 changed (bona_fide/ada/ada-at-home.mp4)" in said_by_status(project)
    assert run_stages(project, *MEDIA_STAGES)["ingest"] == ["bona_fide/ada/ada-at-home.mp4"]
    assert (padflow.open(project.root).summary(video_id) != before).mean() > 0.9


def test_a_renamed_video_is_not_recomputed(project):
    (project / "data/bona_fide/ada/ada-at-home.mp4").rename(project / "data/bona_fide/ada/-é: 100%d.MP4")
    assert run_stages(project, *MEDIA_STAGES) == {stage: [] for stage in MEDIA_STAGES}


def test_a_removed_video_leaves_no_row_or_file(project):
    digest = padflow.open(project.root).videos.query("subject == 'ada'").digest.iloc[0]
    assert any(digest[:16] in name for name in digests(project / "store"))
    shutil.rmtree(project / "data/bona_fide/ada")
    run_stages(project, *MEDIA_STAGES)
    assert "ada" not in set(padflow.open(project.root).videos.subject)
    assert not any(digest[:16] in name for name in digests(project / "store"))


def test_a_changed_summary_setting_touches_only_summaries(project):
    before = digests(project / "store")
    change(project, "features.summary.noise_sigma=0.05")
    assert "features  stale: features.summary.noise_sigma was 0.005, is 0.05; 17 to compute" in said_by_status(project)
    ran = run_stages(project, *MEDIA_STAGES)
    assert (ran["ingest"], ran["variants"], len(ran["features"])) == ([], [], 17)
    gone = {name.rpartition("/")[0] for name in before.keys() - digests(project / "store").keys()}
    assert gone == {"features/summary"}


def test_status_says_once_that_the_models_changed_and_what_will_be_trained(project):
    change(project, "models=[lbp, sbp]")
    said = said_by_status(project)
    assert said.count("up to date") == 3
    assert "train     stale: models was [lbp], is [lbp, sbp]; 1 to compute (sbp" in said
    assert said.count("models was") == 1


def test_ingest_runs_past_a_damaged_table_of_a_later_stage(project, samples):
    (project / "store/variants/videos.parquet").write_bytes(b"not Parquet")
    add_video(project.root, "fay", sample(samples, 6))
    assert "ingest: 1 job done" in command("ingest", cwd=project.root)
    run_stages(project, *MEDIA_STAGES)
    assert "fay" in set(padflow.open(project.root).videos.subject)


def test_a_deleted_or_damaged_file_is_rebuilt(project):
    before = digests(project / "store")
    next((project / "store/clips").iterdir()).unlink()
    for path in (next((project / "store/features/crops").iterdir()), project / "store/features/videos.parquet"):
        path.write_bytes(path.read_bytes()[:-9] + bytes(9))
    ran = run_stages(project, *MEDIA_STAGES)
    assert (len(ran["variants"]), len(ran["features"])) == (1, 1)
    assert digests(project / "store") == before


@pytest.mark.parametrize("unmounted", [True, False])
def test_an_absent_or_empty_source_is_an_error_and_prunes_nothing(project, unmounted):
    before = digests(project / "store")
    shutil.rmtree(project / ("data" if unmounted else "data/bona_fide"))
    with pytest.raises(PadflowError, match=r"[Mm]ount"):
        run_stages(project, "ingest")
    assert digests(project / "store") == before


def test_a_video_replaced_after_ingest_is_not_cached_as_the_old_one(project, samples):
    change(project, "features.summary.noise_sigma=0.05")
    add_video(project.root, "ada", sample(samples, 6))
    run_stages(project, "features")
    failed = padflow.open(project.root).videos.query("status == 'failed'")
    assert list(failed.path) == ["bona_fide/ada/ada-at-home.mp4"]
    assert "changed or could not be read after ingest" in failed.reason.iloc[0]
    assert [job.videos[0].subject for job in pending_jobs(context_of(project, "features"))] == ["ada"]


def test_the_inventory_names_problems_and_keeps_names_as_text(project, samples, shared):
    add_video(project.root, "<script>", sample(samples, 1))
    add_video(project.root, "llama", shared / "data/faces/noface_caminandes.mp4")
    run_stages(project, "ingest")
    page = (project / "reports/inventory.html").read_text()
    assert "1 duplicate, 1 no face" in page
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert page.count('src="../store/thumbnails/') == 7
