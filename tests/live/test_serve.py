import json
import os
import socket
import ssl
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict

import httpx
import psutil
import pytest
import uvicorn

import padflow as library
from padflow.core.workers import JobTimeoutError, WorkerDiedError
from padflow.live.result import Scored
from padflow.live.service import uploads
from padflow.live.service.app import create_app
from padflow.live.service.uploads import Limits
from padflow.media.pictures import jpeg_bytes, png_bytes
from tests.clips import scene
from tests.live.projects import person
from tests.live.servers import serving
from tests.projects import call, padflow, sample, wait_for

TOKEN = "only-for-this-test"


@pytest.fixture(scope="module")
def server(pretrained_bundle):
    with serving(pretrained_bundle, "--workers", 2, "--max-mb", 1) as client:
        yield client


@pytest.fixture(scope="module")
def photo():
    return jpeg_bytes(person(0, 1)[0])


def test_it_answers_as_the_detector_does(server, pretrained_bundle, photo, samples):
    detector = library.Detector(pretrained_bundle)
    for body in (photo, sample(samples, 1).read_bytes(), png_bytes(scene())):
        assert server.post("/score", content=body).json() == json.loads(json.dumps(asdict(detector.score(body))))
    assert server.get("/health").json()["threshold"] == detector.threshold


def test_it_describes_itself(server):
    description = server.get("/openapi.json").json()
    assert set(description["paths"]) == {"/score", "/health"}
    assert {"score", "verdict", "faces"} <= set(description["components"]["schemas"]["Scored"]["properties"])
    assert server.get("/docs").status_code == 404


def test_a_bad_body_is_refused_with_its_cause(server, photo):
    def refusal(**request):
        response = server.post("/score", **request)
        return response.status_code, response.json()["detail"]

    for request, status, cause in [
        ({"content": b""}, 415, "is empty"),
        ({"content": b"not media"}, 415, "is not a video"),
        ({"content": photo[:100]}, 415, "picture"),
        ({"files": {"file": photo}}, 415, "not in a form"),
        ({"content": bytes(3_000_000)}, 413, "limit of 1 MB"),
        ({"content": iter([bytes(100_000)] * 30)}, 413, "limit of 1 MB"),
        ({"content": photo, "headers": {"host": "rebound.example"}}, 403, "only this machine"),
        ({"content": photo, "headers": {"sec-fetch-site": "cross-site"}}, 403, "only this machine"),
    ]:
        code, detail = refusal(**request)
        assert code == status
        assert cause in detail
    assert server.post("/score", content=photo).status_code == 200


def test_killed_workers_lose_no_request(server, photo):
    expected = server.post("/score", content=photo).json()
    workers = [child for child in psutil.Process(server.process.pid).children() if "spawn_main" in str(child.cmdline())]
    assert len(workers) == 2
    for worker in workers:
        worker.kill()
    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(lambda _: server.post("/score", content=photo).json(), range(32))) == [expected] * 32


def test_it_writes_no_file_and_logs_no_request(pretrained_bundle, photo, samples, tmp_path):
    places = dict.fromkeys(["TMPDIR", "HOME"], str(tmp_path))
    with serving(pretrained_bundle, "--workers", 1, cwd=tmp_path, env=os.environ | places) as client:
        changed = tmp_path.stat().st_mtime_ns
        for body in (photo, sample(samples, 1).read_bytes(), b"not media"):
            client.post("/score", content=body)
        assert tmp_path.stat().st_mtime_ns == changed
    assert client.said.splitlines()[-1].startswith("Serving on http://127.0.0.1:")


def test_another_address_needs_a_token(pretrained_bundle):
    assert "needs a token" in padflow("serve", pretrained_bundle, "--host", "0.0.0.0", ok=False)
    assert "needs a token" in padflow("serve", pretrained_bundle, "--host", "", "--token", "", ok=False)
    assert "at least 8" in padflow("serve", pretrained_bundle, "--token", "short", ok=False)


def test_a_token_is_demanded_over_https(pretrained_bundle, photo, program, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    call(program("openssl"), "req", "-x509", "-nodes", *subject, "-keyout", key, "-out", certificate)
    options = ["--workers", 1, "--ssl-certfile", certificate, "--ssl-keyfile", key]
    with serving(pretrained_bundle, *options, env=os.environ | {"PADFLOW_TOKEN": TOKEN}) as own:
        trusting = ssl.create_default_context(cafile=certificate)
        with httpx.Client(base_url=own.base_url, verify=trusting, trust_env=False) as client:
            tries = [{}, *({"authorization": f"Bearer {token}".encode()} for token in ("wrong", "é", TOKEN))]
            assert [client.post("/score", content=photo, headers=h).status_code for h in tries] == [401, 401, 401, 200]
            assert client.get("/health").status_code == 200
    assert TOKEN not in own.said


def test_a_port_in_use_and_a_damaged_bundle_stop_it_at_the_start(server, pretrained_bundle, bundle):
    assert "Try another --port" in padflow("serve", pretrained_bundle, "--port", server.base_url.port, ok=False)
    (bundle / "model.onnx").write_bytes(b"damaged")
    assert "missing or damaged" in padflow("serve", bundle, "--port", 0, ok=False)


class HeldPool:
    """Its jobs end when the test says so."""

    size = 1

    def __init__(self):
        self.jobs = []

    def submit(self, job, timeout_seconds):
        self.jobs.append(future := Future())
        return future


@contextmanager
def in_this_process(pool, limits):
    server = uvicorn.Server(uvicorn.Config(create_app(pool, 0.5, None, limits), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=server.run, args=[[listener]], daemon=True)).start()
        try:
            yield httpx.Client(base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False, timeout=60)
        finally:
            server.should_exit = True
            thread.join(10)


def begin_upload(client, size, sent):
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60)
    connection.sendall(b"POST /score HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % size + bytes(sent))
    return connection


def test_a_full_queue_gets_a_503_until_there_is_room():
    with in_this_process(pool := HeldPool(), Limits(1000, 2, 5)) as client, ThreadPoolExecutor(4) as threads:
        waiting = [threads.submit(client.post, "/score", content=b"x") for _ in range(3)]
        wait_for(lambda: len(pool.jobs) == 3)
        refused = client.post("/score", content=b"x")
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
        assert client.get("/health").status_code == 200
        pool.jobs[0].set_exception(JobTimeoutError())
        pool.jobs[1].set_exception(WorkerDiedError())
        pool.jobs[2].set_result(Scored(None, "no_face"))
        assert sorted(own.result().status_code for own in waiting) == [200, 413, 422]
        later = threads.submit(client.post, "/score", content=b"x")
        wait_for(lambda: pool.jobs[3:])[0].set_result(Scored(None, "no_face"))
        assert later.result().status_code == 200


def test_slow_uploads_get_a_408_and_take_no_place_in_the_queue(monkeypatch):
    monkeypatch.setattr(uploads, "PATIENCE_SECONDS", 1.0)
    with in_this_process(pool := HeldPool(), Limits(10**6, 0, 5)) as client, ThreadPoolExecutor() as threads:
        stalled, dribbling = begin_upload(client, 10**6, 900_000), begin_upload(client, 10**6, 1)
        begin_upload(client, 10**6, 10).close()
        dribbling.settimeout(0.2)
        while True:
            try:
                answer = dribbling.recv(1000)
                break
            except TimeoutError:
                dribbling.sendall(b"x")
        assert answer.startswith(b"HTTP/1.1 408")
        assert stalled.recv(1000).startswith(b"HTTP/1.1 408")
        monkeypatch.setattr(uploads, "PATIENCE_SECONDS", 60.0)
        with begin_upload(client, 10**6, 10):
            other = threads.submit(client.post, "/score", content=b"x")
            wait_for(lambda: pool.jobs)[0].set_result(Scored(None, "no_face"))
            assert other.result().status_code == 200


def test_unfinished_uploads_hold_only_so_much_memory():
    with in_this_process(HeldPool(), Limits(1000, 99, 5)) as client:
        held = [begin_upload(client, 1000, 999) for _ in range(uploads.LARGEST_BODIES_HELD)]
        client.get("/health")
        time.sleep(0.2)
        assert client.post("/score", content=bytes(999)).status_code == 503
        for connection in held:
            connection.close()
