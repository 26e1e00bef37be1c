"""A worker that hangs, crashes or runs out of disk."""

import os
import time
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


def run_jobs(folder, calls, timeout_seconds=60):
    project = Project(folder)
    work = Workbench(project, Settings(), Ledger(project, "features", Digests(project)), Digests(project))
    jobs = [Job(name=name, keys=[name], call=call, seconds=1e-6) for name, call in calls.items()]
    run_flow(project, [Round("features", work, jobs)], ExecutionSettings(timeout_seconds=timeout_seconds), workers=1)
    return work.ledger


def test_a_crash_is_tried_again_and_then_costs_one_video(server, tmp_path):
    calls = {"always": partial(os._exit, 9), "once": partial(crash_once, tmp_path / "marker"), "fine": succeed}
    ledger = run_jobs(tmp_path, calls)
    assert "its worker process died" in ledger["always"].error
    assert ledger["once"].facts == ledger["fine"].facts == {"done": True}
    assert ledger.to_retry == {"always"}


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
