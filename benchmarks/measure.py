"""What the benchmarks share: a home of their own, timed commands, and the shape of a result."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SYNSIGHT = Path(sys.executable).with_name("synsight")
SIZE = "SYNSIGHT_BENCHMARK_SIZE"  # the variable that run.py's --size sets


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float | None = None
    processor: float = 0  # seconds, summed over cores
    output: str = ""


def sized(count: int) -> int:
    """A row's number of images, or fewer in a short run, where starting a process weighs more."""
    return max(1, round(count * float(os.environ.get(SIZE) or 1)))


def timed(*command: Any, home: Path | None = None, **variables: str) -> Timing:
    """Run a command. A small process starts it, as Linux counts a parent's memory in its child's peak."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
    environment |= {"SYNSIGHT_HOME": str(home)} if home else {}
    environment |= variables
    done = subprocess.run(
        [sys.executable, "-S", __file__, *map(str, command)], env=environment, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr[-2000:]}")
    output, _, last = done.stdout.rstrip().rpartition("\n")
    return Timing(*json.loads(last), output)


def synsight(home: Path, *arguments: Any, **variables: str) -> Timing:
    return timed(SYNSIGHT, *arguments, home=home, **variables)


def some_images(data: Path, folder: Path, count: int) -> Path:
    """A folder with copies of so many ImageNet images, of all classes and with no labels."""
    paths = sorted(path for path in (data / "imagenet/images").rglob("*") if path.is_file())
    folder.mkdir()
    for path in paths[:: max(1, len(paths) // count)][:count]:
        (folder / f"{path.parent.name}-{path.name}").write_bytes(path.read_bytes())
    return folder


def in_turn(steps: Iterable[Timing]) -> Timing:
    """Commands that run one after the other, as one."""
    steps = list(steps)
    seconds, processor = sum(step.seconds for step in steps), sum(step.processor for step in steps)
    return Timing(seconds, max(step.peak_mb or 0 for step in steps), processor)


def median(timings: list[Timing]) -> Timing:
    return sorted(timings, key=lambda timing: timing.seconds)[len(timings) // 2]


@contextmanager
def new_home() -> Iterator[Path]:
    """An empty home whose server has just started."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            synsight(Path(folder), "db", "start")
            yield Path(folder)
        finally:
            synsight(Path(folder), "db", "stop")


def server_seconds(home: Path) -> float:
    """The processor time that a home's server has taken so far."""
    import psutil  # not above, as this file also starts each timed command

    from synsight.graph.server import process

    launch = process.recall(home / "neo4j")
    assert launch
    return sum(psutil.Process(launch.pid).cpu_times()[:2])


def beside(ours: Timing, other: Timing) -> str:
    """A note on the alternative's memory, and on processor time, which a busy machine changes less."""
    ratio = other.processor / ours.processor
    return f"{ratio:.1f}x in the client's processor time; theirs {other.peak_mb:,.0f} MB"


def row(
    job: str, ours: Timing, other: Timing | None = None, target: Any = None, note: str = ""
) -> dict[str, Any]:
    return {
        "job": job,
        "ours_s": ours.seconds,
        "alternative_s": other and other.seconds,
        "ratio": other and other.seconds / ours.seconds,
        "target": target,
        "peak_mb": ours.peak_mb,
        "note": note,
    }


def scaled_row(job: str, whole: Timing, tenth: Timing) -> dict[str, Any]:
    """A job beside the same on a tenth of its input."""
    note = f"a tenth of it: {tenth.seconds:.1f} s, {tenth.peak_mb:.0f} MB"
    return row(job, whole, target="ten times a tenth's", note=note)


if __name__ == "__main__":
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"\n{[time.perf_counter() - start, peak_mb, usage.ru_utime + usage.ru_stime]}")
    sys.exit(os.waitstatus_to_exitcode(status))
