"""`padflow run` with real Prefect, workers and DVC, when things go wrong."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import psutil

import padflow as library
from padflow.core.project import Project
from padflow.project.locking import exclusive
from padflow.stages.table import STAGES
from tests.projects import add_video, digests, dvc, new_project, padflow, wait_for


def test_a_run_killed_again_and_again_ends_with_the_same_bytes_on_one_worker_as_on_two(finished, samples, tmp_path):
    project = new_project(tmp_path / "project", samples)
    for pattern in ("store/clips/.draft-*", "store/features/crops/*_*", "store/models/*"):
        run = subprocess.Popen(["padflow", "run", "--workers", "1"], cwd=project)
        wait_for(lambda pattern=pattern: any(project.glob(pattern)))
        children = psutil.Process(run.pid).children(recursive=True)
        listening = [c.laddr.ip for c in psutil.Process(run.pid).net_connections() if c.status == "LISTEN"]
        run.send_signal(signal.SIGKILL)
        run.wait()
        assert listening == ["127.0.0.1"]
        wait_for(lambda children=children: not any(map(_is_alive, children)), seconds=20)
    said = padflow("run", "--workers", 1, cwd=project)
    assert "variants: nothing to compute" in said
    assert digests(project / "store") == digests(finished / "store")
    assert digests(project / "reports") == digests(finished / "reports")
    assert "Everything is up to date" in padflow("run", cwd=project)


def test_prefects_history_has_a_flow_run_with_finished_tasks_for_every_stage(finished):
    query = "select run.name, task.state_name from task_run task join flow_run run on run.id = task.flow_run_id"
    with closing(sqlite3.connect(next(finished.glob(".padflow/prefect/*/prefect.db")))) as database:
        assert set(database.execute(query)) == {(f"finished: {flow}", "Completed") for flow in ("pipeline", *STAGES)}


def test_ctrl_c_stops_the_run_and_its_workers(samples, tmp_path):
    project = new_project(tmp_path / "project", samples, "ingest.max_seconds=null", "variants.replay.per_video=8")
    run = subprocess.Popen(["padflow", "run"], cwd=project, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_for(lambda: any(project.glob("store/clips/.draft-*")))
    children = psutil.Process(run.pid).children(recursive=True)
    os.killpg(run.pid, signal.SIGINT)
    said = run.communicate(timeout=120)[1]
    assert run.returncode != 0
    assert "Traceback" not in said
    assert not (project / "store/variants/videos.parquet").exists()
    wait_for(lambda: not any(map(_is_alive, children)), seconds=20)


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_bad_files_are_named_and_the_rest_completes(copy_of_finished):
    folder = copy_of_finished / "data/bona_fide/ada"
    (folder / "empty.mp4").touch()
    (folder / "[red]corrupt{0}.mp4").write_bytes(bytes(range(256)) * 40)
    for _ in range(2):  # the second run has nothing to do, and still names them
        said = padflow("run", cwd=copy_of_finished)
        assert "2 failed:\n  bona_fide/ada/[red]corrupt{0}.mp4: " in said
        assert "\n  bona_fide/ada/empty.mp4: " in said
    videos = library.open(copy_of_finished).videos
    assert videos.status.value_counts().to_dict() == {"ok": 17, "failed": 2}
    assert "empty" in videos.reason[videos.path.str.endswith("empty.mp4")].iloc[0]
    assert "up to date" in dvc("status", cwd=copy_of_finished)


def test_a_broken_link_that_dvc_cannot_hash_does_not_stop_the_run(copy_of_finished):
    (copy_of_finished / "data/bona_fide/ada/broken.mp4").symlink_to("nowhere.mp4")
    said = padflow("run", "--until", "features", cwd=copy_of_finished)
    assert "1 failed:\n  bona_fide/ada/broken.mp4" in said
    assert "counts ingest as stale" in said


def test_a_run_in_which_every_video_failed_exits_non_zero(tmp_path):
    padflow("init", tmp_path)
    add_video(tmp_path, "ada", os.devnull)
    assert "Every video failed:\n  bona_fide/ada/ada-at-home.mp4" in padflow("run", cwd=tmp_path, ok=False)


def test_a_second_run_is_told_about_the_first(copy_of_finished):
    with exclusive(Project.at(copy_of_finished)):
        assert f"process {os.getpid()} on" in padflow("run", cwd=copy_of_finished, ok=False)


def test_a_misspelt_model_is_refused_before_anything_is_written(tmp_path):
    assert 'Did you mean "lbp-top"?' in padflow("init", tmp_path / "new", "--set", "models=[lbptop]", ok=False)
    assert not (tmp_path / "new").exists()


def test_the_demo_never_writes_into_a_project_of_the_users(copy_of_finished):
    assert "not an earlier demo" in padflow("demo", copy_of_finished, ok=False)
