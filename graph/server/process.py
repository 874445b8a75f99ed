"""The record of a server that Synsight launched, and the process behind it."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from ...core.files import replacing

RECORD = "server.json"
PORTS = "ports"
PATIENCE = 120  # seconds for an orderly stop


@dataclass(frozen=True)
class Launch:
    """Saved before the process exists, so a client killed at any moment leaves no server unaccounted for."""

    token: str
    root: str  # where the home was at the time
    bolt: int
    http: int
    pid: int | None = None  # filled in once the server answers queries

    @property
    def mark(self) -> str:
        """An argument that only this server has."""
        return f"-Dsynsight.launch={self.token}"


def recall(root: Path) -> Launch | None:
    try:
        return Launch(**json.loads((root / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def record(root: Path, launch: Launch) -> None:
    with replacing(root / RECORD) as stream:
        stream.write(json.dumps(asdict(launch)).encode())


def forget(root: Path) -> None:
    (root / RECORD).unlink(missing_ok=True)


def keep_ports(root: Path, launch: Launch) -> None:
    """Browser keeps a user's style, favourites and history by address, so the next start wants the same."""
    with replacing(root / PORTS) as stream:
        stream.write(f"{launch.bolt} {launch.http}\n".encode())


def last_ports(root: Path) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        bolt, http = map(int, (root / PORTS).read_bytes().split())
        if bolt in range(1, 65536) and http in range(1, 65536):
            return bolt, http
    return None


def find(root: Path, launch: Launch) -> psutil.Process | None:
    """The process that has this launch's mark and works in `root`. A pid alone may have been reused."""
    for pid in [launch.pid] if launch.pid else psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.cmdline()[1:2] == [launch.mark] and root.samefile(process.cwd()):
                return process
    return None


def alive(process: psutil.Process) -> bool:
    """A zombie counts as alive until its last thread ends, as its files stay locked until then."""
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False


def terminate(process: psutil.Process, *, gently: bool) -> None:
    """End the process, by force if need be. That loses nothing: the next start replays the log."""
    deadline = time.monotonic() + PATIENCE
    with suppress(psutil.NoSuchProcess):
        if gently:
            process.terminate()
        while alive(process):
            if not gently or time.monotonic() > deadline:
                process.kill()
            time.sleep(0.05)
