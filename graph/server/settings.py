"""The server's ports, memory and configuration file."""

import os
import re
import socket
from contextlib import suppress
from pathlib import Path

import psutil

from ...errors import SynsightError

HOST = "127.0.0.1"
USUAL_PORTS = (7687, 7474)  # Bolt, HTTP
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def free_ports(preferred: tuple[int, int]) -> tuple[int, int]:
    """The preferred ports where they are free, and any free ones where they are not or are 0."""
    with _listen(preferred[0]) as bolt, _listen(preferred[1]) as http:
        return bolt.getsockname()[1], http.getsockname()[1]


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError:
        return socket.create_server((HOST, 0))


def heap() -> int:
    """The most heap that the server may use, in megabytes."""
    chosen = os.environ.get("SYNSIGHT_HEAP", "").strip()
    if not chosen:
        return min(max(_memory() // 6, 1024), 4096)
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([mg])b?", chosen.lower())
    size = int(float(match[1]) * (1024 if match[2] == "g" else 1)) if match else 0
    most = _memory() - page_cache()
    if not 256 <= size <= most:
        raise SynsightError(f"SYNSIGHT_HEAP is {chosen!r}. Give a size from 256m to {most}m, such as 2g.")
    return size


def page_cache() -> int:
    """In megabytes. Neo4j takes it only as the graph grows."""
    return min(max(_memory() // 8, 128), 4096)


def _memory() -> int:
    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no container, or one without a limit
        total = min(total, int(CONTAINER_LIMIT.read_text()))
    return total >> 20


def configuration(bolt: int, http: int) -> str:
    template = Path(__file__).with_name("neo4j.conf").read_text(encoding="utf-8")
    return template.format(bolt=bolt, http=http, page_cache=f"{page_cache()}m")
