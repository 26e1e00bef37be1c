"""On a cluster or a company machine, with no setting from the user."""

import http.server
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest

from padflow.core.errors import PadflowError
from padflow.settings.file import parse_yaml
from tests.projects import add_video, call, dvc, new_project, padflow, sample

INGEST = ("run", "--until", "ingest", "--workers", "1")
NO_LOCKS = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
int flock(int fd, int operation) {
    char link[64], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/lockless/")) { errno = ENOLCK; return -1; }
    return ((int (*)(int, int))dlsym(RTLD_NEXT, "flock"))(fd, operation);
}
"""


@pytest.fixture
def with_work(copy_of_finished, samples):
    add_video(copy_of_finished, "fay", sample(samples, 6))
    return copy_of_finished


@pytest.fixture
def proxy():
    """A proxy on loopback that refuses everything, with the list of what it was asked for."""
    asked = []

    class Refusing(http.server.BaseHTTPRequestHandler):
        def refuse(self):
            asked.append(self.path)
            self.send_error(503)

        do_GET = do_POST = do_HEAD = do_CONNECT = refuse  # noqa: N815

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", asked
        server.shutdown()


def without(*words):
    return {name: value for name, value in os.environ.items() if not any(word in name.upper() for word in words)}


@pytest.mark.parametrize(("variable", "scheme"), [("HTTP_PROXY", "http"), ("all_proxy", "socks")])
def test_requests_for_padflows_own_server_bypass_a_proxy(with_work, proxy, variable, scheme):
    address, asked = proxy
    environment = without("PROXY") | {variable: f"{scheme}://{address}", "NO_PROXY": "intranet.invalid"}
    assert "ingest: 1 job done" in padflow(*INGEST, cwd=with_work, env=environment)
    assert asked == []


def test_a_download_uses_the_proxy_and_a_missing_backbone_stops_the_run_before_any_video(samples, tmp_path, proxy):
    address, asked = proxy
    project = new_project(tmp_path, samples, "models=[summary-gru]", "training.summary_gru.backbone=nobody/nothing")
    environment = without("PROXY") | {"http_proxy": f"http://{address}", "HF_ENDPOINT": "http://hub.invalid"}
    assert '"nobody/nothing" could not be downloaded' in padflow("run", cwd=project, env=environment, ok=False)
    assert asked
    assert all(path.startswith("http://hub.invalid/") for path in asked)
    assert "could not be downloaded" in dvc("repro", cwd=project, env=os.environ | {"HF_HUB_OFFLINE": "1"}, ok=False)
    assert not list((project / "store").iterdir())


def test_the_users_own_prefect_database_is_left_alone_whatever_its_version(with_work, tmp_path):
    with closing(sqlite3.connect(tmp_path / "prefect.db")) as database:
        database.executescript(
            "create table alembic_version (version_num text); insert into alembic_version values ('z')"
        )
    before = (tmp_path / "prefect.db").read_bytes()
    assert "ingest: 1 job done" in padflow(*INGEST, cwd=with_work, env=os.environ | {"PREFECT_HOME": str(tmp_path)})
    assert (tmp_path / "prefect.db").read_bytes() == before


def test_a_file_system_without_locks(samples, tmp_path, program):
    (tmp_path / "shim.c").write_text(NO_LOCKS)
    call(program("gcc"), "-shared", "-fPIC", "-o", "shim.so", "shim.c", "-ldl", cwd=tmp_path)
    project, environment = tmp_path / "lockless/study", os.environ | {"LD_PRELOAD": str(tmp_path / "shim.so")}
    padflow("init", project, "--data", samples, env=environment)
    hold = "from padflow.project.locking import *; import os\nwith exclusive(Project.at('.')): os._exit(0)"
    call(sys.executable, "-c", hold, cwd=project, env=environment)  # a run that dies with the lock
    assert "ingest: 10 jobs done" in padflow(*INGEST, cwd=project, env=environment)
    assert "up to date" in dvc("status", "ingest", cwd=project, env=environment)


def in_own_mounts(script, **options):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("needs the right to make a mount namespace")
    return call("unshare", "--mount", "bash", "-ec", script, **options).stdout


def test_a_read_only_home_and_var_tmp(samples, tmp_path, program):
    program("unshare")
    for name in ("home", "tmp"):
        (tmp_path / name).mkdir()
    environment = without("PREFECT_HOME", "DVC_SITE", "XDG_", "MPL") | {
        "HOME": f"{tmp_path}/home",
        "TMPDIR": f"{tmp_path}/tmp",
    }
    said = in_own_mounts(
        "mount -t tmpfs -o ro none home; mount -t tmpfs -o ro none /var/tmp\n"
        f"padflow init study --data {samples} --set 'models=[]' --set ingest.max_seconds=0.1 "
        "--set variants.replay.per_video=0 --set 'variants.bitrate.kbps=[]'; cd study; padflow run; dvc status",
        cwd=tmp_path,
        env=environment,
    )
    assert "reports/index.html\nData and pipelines are up to date" in said
    assert not [word for word in ("Warning", "WARNING", "Matplotlib", "Read-only") if word in said]


def test_a_containers_cpu_quota_counts(with_work, program):
    program("unshare")
    quota = "mount -t tmpfs none /sys/fs/cgroup; echo '100000 100000' > /sys/fs/cgroup/cpu.max"
    assert " on 1 core" in in_own_mounts(f"{quota}; padflow status", cwd=with_work)


@pytest.mark.parametrize(
    "text",
    [
        "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
        f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 1000}]",
        "a: &a [*a]",
    ],
    ids=["lists", "merges", "text", "itself"],
)
def test_yaml_that_expands_hugely_is_refused_with_its_line(text):
    with pytest.raises(PadflowError, match=r"params\.yaml line \d+: its aliases expand"):
        parse_yaml(text.encode(), "params.yaml")


def test_ordinary_aliases_are_read():
    assert parse_yaml("a: &a {k: '*.mp4'}\nb: {<<: *a, j: 1}", "")["b"] == {"k": "*.mp4", "j": 1}


def test_ctrl_c_at_any_moment_ends_the_run_with_no_traceback(samples, tmp_path):
    project = new_project(tmp_path, samples, "ingest.max_seconds=null", "variants.replay.per_video=20")
    for seconds in (0.5, 0.9, 1.4, 2, 3, 4.5, 7):
        run = subprocess.Popen(
            ["padflow", "run"], cwd=project, stderr=subprocess.PIPE, text=True, start_new_session=True
        )
        time.sleep(seconds)
        os.killpg(run.pid, signal.SIGINT)
        said = run.communicate(timeout=120)[1]
        assert (run.returncode, "Traceback" in said, "Error" in said) == (130, False, False), said
