import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from synsight.graph.server import install, settings

FILE = Path(__file__).parents[3] / "docker-compose.yml"


@pytest.fixture(scope="module")
def config():
    """Runs `docker compose config`, which needs the client but no engine."""
    for command in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(command[0])
            and not subprocess.run([*command, "version"], capture_output=True).returncode
        ):
            break
    else:
        pytest.skip("neither `docker compose` nor `docker-compose` is installed")
    plain = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    arguments = [*command, "--file", FILE, "--env-file", os.devnull, "config", "--format", "json"]
    return lambda **variables: subprocess.run(
        arguments, env=plain | variables, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services(config):
    done = config(NEO4J_PASSWORD="chosen-by-the-user")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.parametrize("variables", [{}, {"NEO4J_PASSWORD": ""}])
def test_there_is_no_default_password(config, variables):
    done = config(**variables)
    assert done.returncode != 0
    assert "Set NEO4J_PASSWORD" in done.stderr


def test_every_port_is_on_loopback(services):
    assert {port["host_ip"] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}


def test_it_is_the_managed_server_with_the_same_settings(services):
    [version] = [a.coordinates.split(":")[2] for a in install.artifacts() if ":neo4j:" in a.coordinates]
    assert services["neo4j"]["image"] == f"neo4j:{version}-community"
    found = {
        name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_"): value
        for name, value in services["neo4j"]["environment"].items()
    }
    assert found.pop("AUTH") == "neo4j/chosen-by-the-user"
    managed = settings.configuration(7687, 7474).replace("7474/browser/", "7475/").splitlines()
    wanted = dict(line.split("=", 1) for line in managed if line and not line.startswith("#"))
    wanted["dbms.security.http_static_content_security_policy_header"] += " http://127.0.0.1:7475"

    def shared(values):
        # A container listens on all of its own addresses, and cannot size its memory from the host's.
        return {k: v for k, v in values.items() if "listen_address" not in k and ".memory." not in k}

    assert shared(found) == shared(wanted)
