import subprocess

import psutil
from distributed import LocalCluster

from tests.projects import digests, new_project, wait_for

MEDIA_FOLDERS = ("manifest", "thumbnails", "variants", "clips", "features")


def assert_same_media(project, finished):
    for folder in MEDIA_FOLDERS:
        assert digests(project / "store" / folder) == digests(finished / "store" / folder)


def test_a_cluster_that_loses_a_worker_gives_the_same_store(finished, samples, tmp_path):
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        project = new_project(tmp_path / "project", samples, f"execution.cluster={cluster.scheduler_address}")
        run = subprocess.Popen(["padflow", "run"], cwd=project)
        wait_for(lambda: any(project.glob("store/clips/.draft-*")))
        busy = wait_for(lambda: [worker for worker in cluster.scheduler.workers.values() if worker.processing])[0]
        psutil.Process(cluster.workers[busy.name].pid).kill()
        assert run.wait(400) == 0
    assert digests(project / "store") == digests(finished / "store")


def test_a_local_cluster_listens_on_loopback_only(finished, samples, tmp_path):
    project = new_project(tmp_path / "project", samples, "execution.cluster=local")
    run = subprocess.Popen(["padflow", "run", "--until", "features", "--workers", "1"], cwd=project)
    wait_for(lambda: any(project.glob("store/clips/*")))
    family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
    listening = [c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"]
    assert run.wait(400) == 0
    assert len(listening) > 2
    assert set(listening) == {"127.0.0.1"}
    assert_same_media(project, finished)
