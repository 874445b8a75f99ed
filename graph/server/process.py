"""The record of a server that Synsight launched, and the process behind it."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil

from .disk import replacing

RECORD = "server.json"


@dataclass(frozen=True)
class Launch:
    """Saved before the process exists, so a client killed at any moment leaves no server unaccounted for."""

    token: str
    bolt: int
    http: int
    pid: int | None = None  # filled in once the server answers queries

    def marks(self, root: Path) -> list[str]:
        """Arguments that only this server has. A pid alone may be reused, and a home may be copied."""
        return [f"-Dsynsight.launch={self.token}", f"-Dsynsight.root={root}"]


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


def find(root: Path, launch: Launch) -> psutil.Process | None:
    for pid in [launch.pid] if launch.pid else psutil.pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.cmdline()[1:3] == launch.marks(root):
                return process
    return None


def alive(process: psutil.Process) -> bool:
    """A zombie is dead, but its files stay locked until the last of its threads has gone."""
    try:
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False


def terminate(process: psutil.Process, patience: float = 120) -> bool:
    """End the process, by force if need be. True if it ended in good order."""
    deadline = time.monotonic() + patience
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        while alive(process):
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.05)
    return time.monotonic() <= deadline
