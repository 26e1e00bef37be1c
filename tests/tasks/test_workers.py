"""A worker that hangs, crashes or runs out of disk."""

import os
import time
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from padflow.core.errors import PadflowError
from padflow.core.project import Project
from padflow.flows.pipeline import run_flow
from padflow.flows.server import prefect_server
from padflow.flows.stepping import Round
from padflow.settings import Settings
from padflow.settings.execution import ExecutionSettings
from padflow.store.digests import Digests
from padflow.store.ledger import Ledger, Result
from padflow.tasks.stage import Job, Workbench
from padflow.tasks.workers import WORKERS


def succeed():
    return [Result({"done": True})]


def crash_once(marker):
    if not marker.exists():
        marker.touch()
        os.abort()
    return succeed()


@pytest.fixture(scope="module")
def server():
    with prefect_server():
        yield


def run_jobs(folder, calls, timeout_seconds=60, ahead=0):
    project = Project(folder)
    work = Workbench(project, Settings(), "features", Digests(project))
    jobs = [Job(name=name, keys=[name], call=call, seconds=1e-6) for name, call in calls.items()]
    with WORKERS.at_most(1, first=jobs[:ahead], timeout_seconds=timeout_seconds):
        run_flow(project, [Round(work, jobs)], ExecutionSettings(timeout_seconds=timeout_seconds), workers=1)
    return work.ledger


@pytest.mark.parametrize("ahead", [0, 3])
def test_a_crash_is_tried_again_and_then_costs_one_video(server, tmp_path, ahead):
    calls = {"always": partial(os._exit, 9), "once": partial(crash_once, tmp_path / "marker"), "fine": succeed}
    ledger = run_jobs(tmp_path, calls, ahead=ahead)
    assert "its worker process died" in ledger["always"].error
    assert ledger["once"].facts == ledger["fine"].facts == {"done": True}
    assert ledger.to_retry == {"always"}


def sign(log):
    with log.open("a") as lines:
        print(os.getpid(), file=lines)
    time.sleep(0.2)
    return succeed()


def test_jobs_begun_before_prefect_is_up_run_once_and_take_no_extra_worker(server, tmp_path):
    calls = {str(number): partial(sign, tmp_path / "log") for number in range(8)}
    ledger = run_jobs(tmp_path, calls, ahead=8)
    assert all(name in ledger for name in calls)
    assert list(Counter((tmp_path / "log").read_text().split()).values()) == [8]


def test_a_hang_costs_one_video(server, tmp_path):
    ledger = run_jobs(tmp_path, {"hangs": partial(time.sleep, 3600), "fine": succeed}, timeout_seconds=5)
    assert "no result after 5 s" in ledger["hangs"].error
    assert ledger["fine"].facts == {"done": True}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_stops_the_run_and_keeps_what_was_finished(server, tmp_path):
    with pytest.raises(PadflowError, match="The disk is full"):
        run_jobs(tmp_path, {"fine": succeed, "full": partial(Path("/dev/full").write_bytes, b"x")})
    ledger = Ledger(Project(tmp_path), "features", Digests(Project(tmp_path)))
    assert ("fine" in ledger, "full" in ledger) == (True, False)
