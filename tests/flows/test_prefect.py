"""The flows as a Prefect user meets them: on a real server, in a work pool, and inside a program of their own."""

import json
import os
import socket
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
from prefect.client.orchestration import SyncPrefectClient

import padflow as library
from padflow.core.project import Project
from padflow.stages.table import STAGES
from tests.projects import add_video, call, change, dvc, padflow, sample, wait_for
from tests.stages import run_stages

DEPLOY = """
import sys
from prefect.types.entrypoint import EntrypointType
from padflow.flows.pipeline import features

features.deploy("on-cpus", "cpus", parameters={"project": sys.argv[1]}, entrypoint_type=EntrypointType.MODULE_PATH)
"""
NESTED = """
from prefect import flow
from padflow.flows.pipeline import pipeline

@flow
def nightly():
    return pipeline(project=".", workers=1)

if __name__ == "__main__":
    print("failed:", len(nightly().problems["failed"]))
"""
BROKEN_FEATURE = """
class Broken:
    columns = {"frame": "int32"}

    def recipe(self, clip):
        return {}

    def start(self, clip, emit):
        return divide(1, clip.seed % 2) and self

    def add(self, frame):
        pass

    def finish(self):
        pass

def divide(a, b):
    return a / b

def create(settings, option):
    return Broken()
"""
HOST = """
import gc, logging, sys
import cv2
{imports}

def state():
    loggers = [logging.getLogger(name) for name in (None, "padflow")]
    levels = [(own.level, own.propagate, [(h, h.level, list(h.filters)) for h in own.handlers]) for own in loggers]
    collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
    return levels, logging.root.manager.disable, collector, cv2.getNumThreads()

logging.basicConfig(filename="own.log", level=logging.ERROR, force=True)
cv2.setNumThreads(3)
before = state()
print(sum(run(project=".", workers=1).jobs.values()) > 0, state() == before)
print(sum(run(project=".", workers=1).jobs.values()))
logging.error("still mine")
"""


def add_broken_feature(project):
    (project / "plugins/features").mkdir(parents=True)
    (project / "plugins/features/broken.py").write_text(BROKEN_FEATURE)
    change(Project.at(project), "features.extra=[broken]", "models=[]")


@pytest.fixture
def server(tmp_path, monkeypatch):
    """`prefect server start`, and Prefect's client for it."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"http://127.0.0.1:{free.getsockname()[1]}/api"
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
    command = ["prefect", "server", "start", "--no-ui", "--port", str(httpx.URL(url).port)]

    def is_up():
        with suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(is_up)
            monkeypatch.setenv("PREFECT_API_URL", url)
            with SyncPrefectClient(url) as client:
                yield client
        finally:
            process.terminate()


def test_a_deployed_stage_runs_in_a_work_pool(copy_of_finished, samples, server):
    project = copy_of_finished
    add_video(project, "fay", sample(samples, 6))
    run_stages(Project.at(project), "ingest", "variants")
    call("prefect", "work-pool", "create", "cpus", "--type", "process")
    call(sys.executable, "-c", DEPLOY, project, cwd=project.parent)
    call("prefect", "deployment", "run", "features/on-cpus")
    call("prefect", "worker", "start", "--pool", "cpus", "--run-once", cwd=project.parent)
    (deployed,) = server.read_flow_runs()
    assert (deployed.state_name, deployed.work_pool_name) == ("Completed", "cpus")
    assert library.open(project).videos.query("subject == 'fay'").head_frames.min() > 0
    assert "up to date" in dvc("status", "features", cwd=project)


def test_prefects_client_finds_the_stages_the_failed_video_and_the_artifacts(copy_of_finished, samples, server):
    project = copy_of_finished
    add_video(project, "fay", sample(samples, 6))
    (project / "data/bona_fide/fay/corrupt.mp4").write_bytes(bytes(range(256)) * 40)
    (project / "nightly.py").write_text(NESTED)
    assert "failed: 1" in subprocess.check_output([sys.executable, "nightly.py"], cwd=project, text=True)
    names = {flow.id: flow.name for flow in server.read_flows()}
    runs = {names[run.flow_id]: run for run in server.read_flow_runs()}
    assert {name: run.state_name for name, run in runs.items()} == dict.fromkeys(
        ["nightly", "pipeline", *STAGES], "Completed"
    )
    wait_for(lambda: any(task.name.startswith("write_report") for task in server.read_task_runs()))
    tasks, ingest = server.read_task_runs(), runs["ingest"].id
    assert {"extract_features", "score_model"} <= {task.name.partition(":")[0] for task in tasks}
    assert [(task.name, task.flow_run_id) for task in tasks if task.state.is_failed()] == [
        ("probe_video: bona_fide/fay/corrupt.mp4", ingest)
    ]
    assert "ingest: 2 jobs done" in [log.message for log in server.read_logs() if log.flow_run_id == ingest]
    shown = {a.key: json.loads(a.data) for a in server.read_artifacts() if a.flow_run_id == runs["pipeline"].id}
    assert [row["model"] for row in shown["padflow-metrics"]] == ["lbp"]
    assert [row["video"].partition(":")[0] for row in shown["padflow-problems"]] == ["bona_fide/fay/corrupt.mp4"]


def test_a_plugins_error_names_it_and_verbose_prints_its_traceback(copy_of_finished):
    add_broken_feature(copy_of_finished)
    assert "the plug-in features/broken raised ZeroDivisionError" in padflow("features", cwd=copy_of_finished)
    verbose = subprocess.run(["padflow", "--verbose", "features"], cwd=copy_of_finished, capture_output=True, text=True)
    assert "in divide\n    return a / b" in verbose.stderr

    plugin = copy_of_finished / "plugins/features/broken.py"
    plugin.write_text(BROKEN_FEATURE.replace("return {}", "return divide(1, 0)"))
    assert "Error: the plug-in features/broken raised Zero" in padflow("status", cwd=copy_of_finished, ok=False)
    verbose = subprocess.run(["padflow", "--verbose", "status"], cwd=copy_of_finished, capture_output=True, text=True)
    assert "in divide\n    return a / b" in verbose.stderr


@pytest.mark.parametrize(
    "imports", ["from padflow.flows.pipeline import pipeline as run", "from padflow.flows.run import run"]
)
def test_a_call_from_python_leaves_its_host_as_it_was(copy_of_finished, samples, tmp_path, imports):
    add_video(copy_of_finished, "fay", sample(samples, 6))
    (copy_of_finished / "host.py").write_text(HOST.format(imports=imports))
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "prefect")}
    said = call(sys.executable, "host.py", cwd=copy_of_finished, env=environment).stdout
    assert "True True\n" in said
    assert "failed" not in said  # although the script has no `__main__` guard
    assert "Everything is up to date.\n" in said
    assert "still mine" in (copy_of_finished / "own.log").read_text()
    assert not list(tmp_path.glob("prefect/*.db"))


def test_with_nothing_to_do_prefect_is_not_even_imported(copy_of_finished):
    code = "import sys; from padflow.flows.run import run; run(); print('prefect' in sys.modules)"
    first, headline, imported = call(sys.executable, "-c", code, cwd=copy_of_finished).stdout.splitlines()
    assert (first, imported) == ("Everything is up to date.", "False")
    assert headline.startswith("lbp accepts")
