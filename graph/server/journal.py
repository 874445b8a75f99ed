"""Mend the transaction log that a full disk leaves.

When the disk fills in the middle of a write, Neo4j 5.26 stops taking work. If it is shut down in order once
there is room again, it appends the part that it had written a second time, and cannot read the log after
that. Without the repeat the log ends in an unfinished transaction, which recovery drops as after any crash.
"""

import os
from pathlib import Path

from ...core.files import replacing

KEPT = "data/cut-from-logs"  # outside data/transactions, where Neo4j would take a file for a log
BLOCK = 512  # a disk fills at a multiple of this
LONGEST = 8 << 20  # more than Neo4j writes at once
SHORTEST = 4  # a sound log ends in a checksum, and fewer bytes of that could repeat by chance


def mend(root: Path) -> list[Path]:
    """Cut any such repeat off a stopped server's logs, and return the files that keep the bytes cut."""
    logs = sorted(root.glob("data/transactions/*/*.[0-9]*"))
    return [_cut(log, size, root / KEPT) for log in logs if (size := _repeat(log))]


def _cut(log: Path, size: int, folder: Path) -> Path:
    """The bytes are on disk before the log loses them. Appending the file to the log undoes the cut."""
    folder.mkdir(exist_ok=True)
    with log.open("r+b") as stream:
        offset = stream.seek(-size, os.SEEK_END)
        repeat = stream.read()
        kept = folder / f"{log.parent.name}-{log.name}-from-{offset}-to-{offset + size}.cut"
        with replacing(kept) as copy:
            copy.write(repeat)
        stream.truncate(offset)
    return kept


def _repeat(log: Path) -> int:
    """The length of the log's end that starts at a block's edge and repeats the bytes before it, or 0."""
    with log.open("rb") as stream:
        length = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, length - 2 * LONGEST))
        tail = stream.read()
    view = memoryview(tail)
    for size in reversed(range(length % BLOCK, len(tail) // 2 + 1, BLOCK)):
        if size >= SHORTEST and tail.startswith(view[-size:], len(tail) - 2 * size):
            return size if any(view[-size:]) else 0  # Zeros are preallocated space.
    return 0
