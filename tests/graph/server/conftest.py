import os
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from neo4j import GraphDatabase

from synsight.graph.server import process
from synsight.graph.server.local import LocalServer

COMMAND = """
import sys, pathlib
from synsight.graph.server import local, settings
settings.USUAL_PORTS = (int(sys.argv[2]), 0)
print(local.LocalServer(pathlib.Path(sys.argv[1])).start().uri)
"""


@pytest.fixture(scope="session")
def ask():
    def run(address, query, parameters=None):
        auth = (address.username, address.password)
        with GraphDatabase.driver(address.uri, auth=auth) as driver, driver.session() as session:
            return session.run(query, parameters).values()

    return run


@pytest.fixture(scope="session")
def crowded(tmp_path_factory, ask):
    """A server with a small graph, started in the worst conditions at once, as starts are slow.

    Two commands start it together. Its port is taken, the pid on record is a bystander's, an earlier first
    start left half a database, and its path has spaces, an accent and a quote.
    """
    home = tmp_path_factory.mktemp("crowded") / "Zoé's first home"
    server = LocalServer(home)
    half = server.root / "data" / "databases" / "neo4j"
    half.mkdir(parents=True)
    (half / "synsight-unfinished").touch()
    (half / "neostore").write_bytes(b"half")
    waiting = [sys.executable, "-c", "input()"]
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        subprocess.Popen(
            waiting, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=server.root
        ) as bystander,
    ):
        port = taken.getsockname()[1]
        process.record(server.root, process.Launch("stale", str(server.root), port, port, bystander.pid))
        command = [sys.executable, "-c", COMMAND, home, str(port)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        small = os.environ | {"SYNSIGHT_HEAP": "512m"}
        commands = [subprocess.Popen(command, env=small, **options) for _ in range(2)]
        try:
            outputs = [each.communicate() for each in commands]
            assert server.running(), outputs
            ask(server.running(), Path(__file__).with_name("small.cypher").read_text())
            yield SimpleNamespace(home=home, server=server, outputs=outputs, taken=port, bystander=bystander)
        finally:
            server.stop()
