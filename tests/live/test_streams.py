"""`padflow watch`, on files and on servers of the test's own, on loopback."""

import errno
import json
import signal
import socket
import ssl
import subprocess
import threading
import time
import traceback
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest

from padflow.core.errors import PadflowError, VideoError
from padflow.live import feed, streams
from padflow.live.addresses import shown
from padflow.live.feed import Feed
from padflow.live.streams import Stream
from tests.clips import decoded, write_clip, write_latin_1_tags
from tests.live.projects import person
from tests.projects import call, wait_for

PRIVATE = "me:hunter2@127.0.0.1:{}/hunter2/live?token=hunter2"


@contextmanager
def serving(answer, port=0, tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                answer(self)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def live(content, then=lambda: None, **headers):
    def answer(request):
        request.send_response(200)
        for name, value in headers.items():
            request.send_header(name.replace("_", "-"), value)
        request.end_headers()
        request.wfile.write(content)
        then()

    return answer


@pytest.fixture(scope="module")
def broadcast(tmp_path_factory):
    return write_clip(tmp_path_factory.mktemp("stream") / "live.ts", person(0, 48)).read_bytes()


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@contextmanager
def watching(*arguments):
    pipe = subprocess.PIPE
    with subprocess.Popen(["padflow", "watch", *map(str, arguments)], stdout=pipe, stderr=pipe, text=True) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def test_a_stream_that_is_cut_and_restored_is_picked_up_again(bundle, broadcast, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    address, requests = f"http://{PRIVATE.format(port)}", []

    def once(request):
        requests.append(request)
        live(broadcast)(request) if len(requests) == 1 else request.send_error(503)

    with watching(bundle, address, "--annotate", tmp_path / "seen.mp4") as process:
        with serving(once, port):
            first, said = json.loads(process.stdout.readline()), ""
            while "Lost" not in said:
                said += process.stderr.readline() or pytest.fail(said)
        time.sleep(0.5)
        with serving(live(broadcast), port):
            while (later := json.loads(process.stdout.readline()))["track"] == first["track"]:
                pass
            process.send_signal(signal.SIGINT)
            said += process.stderr.read()
        assert process.wait() == 0
    assert first["frame"] <= 48 < later["frame"]
    assert f"Reconnected to http://127.0.0.1:{port}." in said
    assert "hunter2" not in said
    assert "Traceback" not in said
    assert len(decoded(tmp_path / "seen.mp4")) > 8


def test_a_slow_reader_gets_the_newest_frames_and_hears_of_the_break(broadcast, monkeypatch):
    monkeypatch.setattr(feed, "PAUSE_SECONDS", 60)
    said = []
    with serving(live(broadcast)) as port:
        source = Feed(f"http://127.0.0.1:{port}/", said.append, give_up_seconds=0)
        frames = iter(source)
        next(frames)
        wait_for(lambda: said)
        rest = []
        with pytest.raises(PadflowError, match="did not come back"):
            rest.extend(frame and frame.index for frame in frames)
    assert rest[-3:] == [46, 47, None]
    assert len(rest) <= feed.WAITING_FRAMES + 1
    assert source.dropped == 48 - len(rest)


def test_a_server_that_falls_silent_is_a_break(broadcast, monkeypatch):
    monkeypatch.setattr(streams, "SILENCE_SECONDS", 0.2)
    done, said = threading.Event(), []
    with serving(live(broadcast, done.wait)) as port, pytest.raises(PadflowError, match="did not come back"):
        list(Feed(f"http://127.0.0.1:{port}/", said.append, give_up_seconds=0))
    done.set()
    assert "it sent nothing for too long" in said[0]


class Camera:
    """A clip that behaves as avfoundation does: between frames, and after the last, reading fails with EAGAIN."""

    def __init__(self, clip):
        self._container = av.open(clip)
        self._packets = (packet for packet in self._container.demux(video=0) if packet.size)
        self._reads = 0

    def __getattr__(self, name):
        return getattr(self._container, name)

    def demux(self, stream):
        self._reads += 1
        if self._reads % 3 == 0 and (packet := next(self._packets, None)):
            yield packet
        raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")


def test_a_camera_with_no_frame_waiting_is_lost_only_after_a_long_silence(tmp_path, monkeypatch):
    camera = Camera(write_clip(tmp_path / "clip.mkv", frames=40))
    monkeypatch.setattr(streams, "_connect", lambda source: camera)
    monkeypatch.setattr(feed, "WAITING_FRAMES", 50)
    monkeypatch.setattr(streams, "SILENCE_SECONDS", 0.3)  # less than all the short waits together
    said, indices = [], []
    with pytest.raises(PadflowError, match="did not come back"):
        indices.extend(frame and frame.index for frame in Feed("0", said.append, give_up_seconds=0))
    assert indices == [*range(40), None]
    assert said == ["Lost 0 after frame 40: it sent nothing for too long."]


def test_a_file_on_a_server_is_read_once_and_whole(tmp_path):
    content = write_clip(tmp_path / "clip.mkv", frames=30).read_bytes()
    with serving(live(content, Content_Length=len(content))) as port:
        indices = [time.sleep(0.005) or frame.index for frame in Feed(f"http://127.0.0.1:{port}/", pytest.fail, 0)]
    assert indices == list(range(30))


def test_a_broadcast_that_declares_a_length_is_still_live(tmp_path):
    content = write_clip(tmp_path / "clip.mkv").read_bytes()
    with serving(live(content)) as port, Stream(f"http://127.0.0.1:{port}/") as stream:
        assert stream.container.duration
        assert not stream.is_recording


def test_tags_that_are_not_utf_8_do_not_matter(tmp_path):
    content = write_latin_1_tags(tmp_path / "clip.mkv").read_bytes()
    with serving(live(content)) as port, Stream(f"http://127.0.0.1:{port}/") as stream:
        assert len(list(stream.frames())) == 10


def test_a_refusal_keeps_the_address_out_of_the_traceback(capfd):
    with serving(lambda request: request.send_error(401)) as port, pytest.raises(VideoError, match="401") as caught:
        Stream(f"http://{PRIVATE.format(port)}")
    assert caught.value.__context__ is None
    assert "hunter2" not in "".join([*traceback.format_exception(caught.value), *capfd.readouterr()])


def test_a_certificate_is_checked(broadcast, program, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost"
    call(program("openssl"), *options.split(), "-keyout", key, "-out", certificate)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serving(live(broadcast), tls=tls) as port:
        with pytest.raises(VideoError):
            Stream(f"https://localhost:{port}/")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with Stream(f"https://localhost:{port}/") as stream:
            assert next(stream.frames()).width == 320


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("rtsp://me:secret@camera:554/a", "rtsp://camera:554"),
        ("rtsp://me:se@cret@camera/a", "rtsp://camera"),
        ("rtsp://me:123/secret@camera/a", "rtsp://..."),
        ("rtsp://me:secret", "rtsp://..."),
        ("https://camera?token=secret", "https://camera"),
        ("https://camera/?token=a@secret", "https://..."),
        ("rtmp://[::1]:1935/live/secret", "rtmp://[::1]:1935"),
        ("rtsp:/me:secret@camera", "rtsp://camera"),
        ("me:secret@camera/a", "the address given"),
        ("clips/a.mp4", "clips/a.mp4"),
    ],
)
def test_only_scheme_and_host_are_shown(address, expected):
    assert shown(address) == expected


@pytest.mark.parametrize("order", ["{url} {bundle}", "{bundle} a.mp4 {url}", "{bundle} x{url}", "{bundle} {bare}"])
def test_a_mistaken_command_does_not_echo_the_password(bundle, order):
    words = {"bundle": bundle, "url": f"http://{PRIVATE.format(0)}", "bare": PRIVATE.format(0)}
    said = call("padflow", "watch", *(word.format(**words) for word in order.split()), ok=False).stdout
    assert said.startswith("Error: ")
    assert "hunter2" not in said


def test_standard_output_is_json_lines_and_the_video_is_annotated(bundle, clip, tmp_path):
    with watching(bundle, clip, "--annotate", tmp_path / "seen.mp4") as process:
        lines = [json.loads(line) for line in process.communicate()[0].splitlines()]
    assert [(line["frame"], line["track"]) for line in lines] == [(31, 0), (46, 0), (61, 0), (76, 0)]
    assert list(lines[0]) == ["frame", "track", "score", "verdict", "state", "alert", "main", "box"]
    pictures, (x, y, side, _) = decoded(tmp_path / "seen.mp4"), lines[0]["box"]
    assert len(pictures) == 80
    edge = (slice(y + side // 4, y + side // 2), x)
    assert abs(pictures[30][edge].astype(int) - decoded(clip)[30][edge]).mean() > 15
    assert "is an input" in call("padflow", "watch", bundle, clip, "--annotate", clip, ok=False).stdout


def test_a_closed_pipe_ends_it_quietly(bundle, clip):
    with watching(bundle, clip) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)
