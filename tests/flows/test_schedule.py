import json
import signal
import subprocess
from contextlib import ExitStack

import httpx
import psutil
from filelock import FileLock

import padflow as library
from tests.projects import add_video, digests, dvc, padflow, sample, wait_for

EVERY_TEN_SECONDS = "* * * * * */10"


class Server:
    """The Prefect server that `padflow schedule` started."""

    def __init__(self, project):
        secret = project / ".padflow/prefect.env"
        lines = wait_for(lambda: secret.exists() and secret.read_text().split())
        self.url, password = (line.partition("=")[2] for line in lines)
        self._auth = tuple(password.split(":"))

    def ask(self, what, **query):
        return httpx.post(f"{self.url}/{what}/filter", json=query, auth=self._auth, timeout=60).json()

    def runs(self):
        """The scheduled runs that have ended and were not skipped, oldest first."""
        ended = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}, "deployment_id": {"is_null_": False}}
        return self.ask("flow_runs", flow_runs=ended, sort="START_TIME_ASC")

    def table(self, run, key):
        found = self.ask("artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}, "key": {"any_": [key]}})
        return json.loads(found[0]["data"])

    def jobs(self, run):
        return {row["stage"]: row["jobs"] for row in self.table(run, "padflow-work")}


def test_scheduled_runs_compute_only_what_arrived_between_them(copy_of_finished, samples, tmp_path):
    project = copy_of_finished
    params = project / "params.yaml"
    params.write_text(params.read_text().replace("settle_seconds: 10.0", "settle_seconds: 0.5"))
    dvc("remote", "add", "--default", "storage", tmp_path / "remote", cwd=project)
    schedule = subprocess.Popen(["padflow", "schedule", "--cron", EVERY_TEN_SECONDS, "--push"], cwd=project)
    files = ExitStack()
    try:
        server = Server(project)
        assert httpx.post(f"{server.url}/flow_runs/filter").status_code == 401
        first = wait_for(server.runs, seconds=400)[0]
        assert (first["state_type"], sum(server.jobs(first).values())) == ("COMPLETED", 0)
        sockets = psutil.Process(schedule.pid).net_connections()
        assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {"127.0.0.1"}

        with FileLock(project / ".padflow/run.lock"):  # as a run that is still going would
            # It stays open until the schedule has stopped, so that no later run takes it either.
            copying = files.enter_context((project / "data/bona_fide/ada/half-copied.mp4").open("wb"))
            copying.write(sample(samples, 7).read_bytes()[:2000])
            copying.flush()
            add_video(project, "fay", sample(samples, 6)).with_name("empty.mp4").touch()
            wait_for(lambda: server.ask("flow_runs", flow_runs={"state": {"name": {"any_": ["Skipped"]}}}))
        second = wait_for(lambda: [run for run in server.runs() if run["state_type"] != "COMPLETED"], 400)[0]
        jobs, metrics = server.jobs(second), server.table(second, "padflow-metrics")
    finally:
        schedule.send_signal(signal.SIGTERM)
        with files:
            assert schedule.wait(120) == 0

    videos = library.open(project).videos
    assert (jobs["ingest"], jobs["features"]) == (2, len(videos.query("subject == 'fay' and status == 'ok'")))
    assert not videos.path.str.contains("half-copied").any()
    assert second["state_type"] == "FAILED"
    assert "bona_fide/fay/empty.mp4" in second["state"]["message"]
    assert [(row["model"], row["attacks"]) for row in metrics] == [("lbp", "simulated")]
    assert set(digests(project / "store/features").values()) <= set(digests(tmp_path / "remote").values())
    # True to the letter: all is recorded, and only ingest has something left to read.
    assert list(json.loads(dvc("status", "--json", cwd=project))) == ["ingest"]
    assert not (project / ".padflow/prefect.env").exists()


def test_a_bad_schedule_is_refused(finished):
    assert "not a cron expression" in padflow("schedule", "--cron", "daily", cwd=finished, ok=False)
