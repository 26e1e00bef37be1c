"""A worker that hangs, crashes or runs out of disk."""

import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from prefect import flow

from padflow.core.errors import PadflowError
from padflow.core.workers import Workers
from padflow.project.prefect_server import prefect_server
from padflow.stages.context import Job
from padflow.store.result_cache import Result
from padflow.tasks.submit import run_side_by_side
from tests.stages import context_of, make_project


def succeed():
    return [Result({"done": True})]


def crash_once(marker):
    if not marker.exists():
        marker.touch()
        os.abort()
    return succeed()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with prefect_server(make_project(tmp_path_factory.mktemp("server"))):
        yield


def run_jobs(folder, calls, timeout_seconds=60):
    context = context_of(make_project(folder, f"execution.timeout_seconds={timeout_seconds}"), "features")
    jobs = [Job(name=name, keys=[name], call=call, seconds=1e-6) for name, call in calls.items()]
    with closing(Workers()) as pool:
        flow(lambda: run_side_by_side(context, "extract_features", jobs, pool, workers=1), name="jobs")()
    return context.cache


@pytest.mark.parametrize("others", [0, 20], ids=["in tasks of their own", "in shared tasks"])
def test_a_crash_is_tried_again_and_then_costs_one_video(server, tmp_path, others):
    calls = {"always": partial(os._exit, 9), "once": partial(crash_once, tmp_path / "marker"), "fine": succeed}
    calls |= dict.fromkeys(map(str, range(others)), succeed)
    cache = run_jobs(tmp_path, calls)
    assert "its worker process died" in cache["always"].error
    assert cache["once"].facts == cache["fine"].facts == {"done": True}
    assert [name for name in calls if cache[name].needs_retry] == ["always"]


def test_a_hang_costs_one_video(server, tmp_path):
    cache = run_jobs(tmp_path, {"hangs": partial(time.sleep, 3600), "fine": succeed}, timeout_seconds=5)
    assert "no result after 5 s" in cache["hangs"].error
    assert cache["fine"].facts == {"done": True}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_stops_the_run_and_keeps_what_was_finished(server, tmp_path):
    with pytest.raises(PadflowError, match="The disk is full"):
        run_jobs(tmp_path, {"fine": succeed, "full": partial(Path("/dev/full").write_bytes, b"x")})
    cache = context_of(make_project(tmp_path), "features").cache
    assert ("fine" in cache, "full" in cache) == (True, False)
