import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from synsight.errors import SynsightError
from synsight.sources.maven import ATTEMPTS, MIRROR, Artifact, fetch

JAR = bytes(range(256)) * 64
ARTIFACT = Artifact("org.example:thing:1.0", hashlib.sha256(JAR).hexdigest())


class Repository(BaseHTTPRequestHandler):
    """Serves one jar, after the faults in its server's list."""

    def do_GET(self):
        if self.path != "/org/example/thing/1.0/thing-1.0.jar":
            return self.send_error(404)
        self.server.downloads += 1
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "absent":
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(JAR)))
        self.end_headers()
        self.wfile.write({"cut": JAR[:1000], "wrong": JAR[::-1], None: JAR}[fault])

    def log_message(self, *_):
        pass


@pytest.fixture
def repository(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as server:
        server.faults, server.downloads = [], 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv(MIRROR, f"http://me:hunter2@127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("SYNSIGHT_CACHE", str(tmp_path / "the cache"))
        yield server
        server.shutdown()


def test_a_jar_is_downloaded_once_and_again_if_it_is_damaged(repository):
    [file] = fetch([ARTIFACT])
    assert fetch([ARTIFACT]) == [file]
    assert repository.downloads == 1
    file.write_bytes(JAR[:-1])
    assert fetch([ARTIFACT])[0].read_bytes() == JAR


def test_passing_faults_are_retried(repository):
    repository.faults = ["cut", "wrong"]
    assert fetch([ARTIFACT])[0].read_bytes() == JAR


@pytest.mark.parametrize(
    ("fault", "cause"), [("cut", "connection failed"), ("wrong", "SHA-256"), ("absent", "does not serve")]
)
def test_a_broken_download_leaves_nothing_and_the_next_run_succeeds(
    repository, tmp_path, capfd, fault, cause
):
    repository.faults = [fault] * ATTEMPTS
    with pytest.raises(SynsightError, match=cause) as raised:
        fetch([ARTIFACT])
    assert "hunter2" not in str(raised.value) + capfd.readouterr().err
    assert not list(tmp_path.rglob("*.jar*"))
    assert fetch([ARTIFACT])[0].read_bytes() == JAR
