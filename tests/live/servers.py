"""`padflow serve`, as a user starts it."""

import re
import subprocess
from contextlib import contextmanager

import httpx


@contextmanager
def serving(model, *options, padflow="padflow", **popen):
    """Yield a client. Its `process` is the server, and its `said` gets all that the server printed."""
    command = [str(word) for word in (padflow, "serve", model, "--port", 0, *options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **popen) as process:
        try:
            said = ""
            while not (address := re.search(r"Serving on (\w+)://.*:(\d+) ", said)):
                line = process.stdout.readline()
                assert line, said
                said += line
            url = f"{address[1]}://127.0.0.1:{address[2]}"
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                client.process = process
                yield client
        finally:
            process.terminate()
        client.said = said + process.stdout.read()
    assert process.returncode == 0, client.said
    assert "Traceback" not in client.said, client.said
