"""Real MONAI Label servers on loopback, with every other address mocked."""

import contextlib
import socket
import subprocess
import sys
import time

import requests


class Server:
    def __init__(self, port):
        self.url = f"http://127.0.0.1:{port}"
        self.session = requests.Session()
        self.session.trust_env = False  # no proxy

    def ask(self, method, path, status=200, **options):
        answer = self.session.request(method, self.url + path, timeout=900, **options)
        assert answer.status_code == status, answer.text
        return answer

    def train(self, model, **settings):
        """In the background, as viewers do."""
        self.ask("POST", f"/train/{model}", json=settings)
        deadline = time.monotonic() + 900
        while (task := self.ask("GET", "/train/").json())["status"] in ("SUBMITTED", "RUNNING"):
            assert time.monotonic() < deadline
            time.sleep(1)
        assert task["status"] == "DONE", "\n".join(task["details"])


@contextlib.contextmanager
def running(user, *arguments):
    """Run ``python ARGUMENTS --port N`` for an ``Offline`` user, and see that it stays offline."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    log = user.cwd / f"server-{port}.log"
    command = [sys.executable, *map(str, arguments), "--port", str(port)]
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=user.cwd, env=user.env, stdout=output, stderr=output
        )
    try:
        server, deadline = Server(port), time.monotonic() + 300
        while True:
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            with contextlib.suppress(requests.ConnectionError):
                server.ask("GET", "/info/")
                break
            time.sleep(1)
        server.pid = process.pid
        yield server
    finally:
        process.kill()
        process.wait()
    assert user.attempts() == []
