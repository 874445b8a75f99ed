"""Reading ConceptNet's dump, beside a line loop with json.loads.

The dump is the official sample, repeated. Each reader runs in a new process; all must find the same edges.

    python benchmarks/conceptnet_reading.py DATA [ROWS]
"""

import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from synsight.sources.conceptnet import read_conceptnet
from synsight.sources.conceptnet_relations import SEMANTIC, TYPES

ROWS = 34_000_000
COPIES_IN_MEMBER = 20

Found = dict[tuple[str, str, str], float]  # type, start and end, to weight


def rows(data: Path, count: int = ROWS) -> Iterable[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder) / "assertions.csv.gz"
        count = _write_dump(data / "conceptnet" / "official-sample.csv", dump, count)
        ours = _run("ours", dump)
        for reader, job, target in (
            ("every", "json.loads on every line", 3),
            ("kept", "json.loads on the kept lines only", None),
        ):
            other = _run(reader, dump)
            if other["edges"] != ours["edges"]:
                raise AssertionError("the readers disagree")
            yield {
                "job": f"Read ConceptNet, {count:,} rows",
                "ours_s": ours["seconds"],
                "alternative_s": other["seconds"],
                "ratio": other["seconds"] / ours["seconds"],
                "target": target,
                "peak_mb": ours["peak_mb"],
                "note": f"{job}; {other['cpu'] / ours['cpu']:.1f}x in processor time (two threads)",
            }


def _write_dump(sample: Path, dump: Path, count: int) -> int:
    """Gzip members joined end to end are one gzip file, so the text is compressed only once."""
    text = sample.read_bytes() * COPIES_IN_MEMBER
    member, members = gzip.compress(text, 6), -(-count // text.count(b"\n"))
    with dump.open("wb") as stream:
        stream.writelines([member] * members)
    return members * text.count(b"\n")


def _run(reader: str, dump: Path) -> dict[str, Any]:
    return json.loads(subprocess.check_output([sys.executable, __file__, "--time", reader, dump]))


def _ours(dump: Path) -> Found:
    read = read_conceptnet(dump)
    return {
        (kind, read.terms[start], read.terms[end]): float(weight)
        for kind, edges in read.edges.items()
        for start, end, weight in zip(*edges, strict=True)
    }


def _line_loop(dump: Path, parse_every_line: bool) -> Found:
    kinds = {f"/r/{name}": TYPES[name] for name in SEMANTIC}
    found: Found = {}
    with gzip.open(dump, "rt", encoding="utf-8") as lines:
        for line in lines:
            _, relation, start, end, text = line.split("\t")
            details = json.loads(text) if parse_every_line else None
            if start.startswith("/c/en/") and end.startswith("/c/en/") and relation in kinds:
                weight = (details or json.loads(text))["weight"]
                start, end = "/".join(start.split("/")[:4]), "/".join(end.split("/")[:4])
                if start != end:
                    edge = kinds[relation], start, end
                    found[edge] = max(weight, found.get(edge, weight))
    return found


def _time(reader: str, dump: Path) -> dict[str, Any]:
    start, cpu = time.perf_counter(), time.process_time()
    found = _ours(dump) if reader == "ours" else _line_loop(dump, reader == "every")
    return {
        "seconds": time.perf_counter() - start,
        "cpu": time.process_time() - cpu,
        "peak_mb": _peak_mb(),
        "edges": sorted(found.items()),
    }


def _peak_mb() -> float:
    if sys.platform == "linux":  # there, ru_maxrss starts at the parent's size
        return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2


if __name__ == "__main__":
    if sys.argv[1] == "--time":
        print(json.dumps(_time(sys.argv[2], Path(sys.argv[3]))))
    else:
        for row in rows(Path(sys.argv[1]), *map(int, sys.argv[2:])):
            print(json.dumps(row))
