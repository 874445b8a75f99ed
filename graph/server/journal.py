"""Mend the transaction log that a full disk leaves.

When the disk fills in the middle of a write, Neo4j 5.26 stops taking work. If it is shut down in order once
there is room again, it appends the part that it had written a second time, and cannot read the log after
that. Without the repeat the log ends in an unfinished transaction, which recovery drops as after any crash.
"""

import os
from pathlib import Path

BLOCK = 512  # a disk fills at a multiple of this
LONGEST = 8 << 20  # more than Neo4j writes at once
SHORTEST = 4  # a sound log ends in a checksum, and fewer bytes of that could repeat by chance


def mend(root: Path) -> bool:
    """Cut any such repeat off a stopped server's logs. True if there was one."""
    found = {log: size for log in root.glob("data/transactions/*/*.[0-9]*") if (size := _repeat(log))}
    for log, size in found.items():
        os.truncate(log, log.stat().st_size - size)
    return bool(found)


def _repeat(log: Path) -> int:
    """How many bytes at the end start at a block's edge, and are the same as those before it."""
    with log.open("rb") as stream:
        length = stream.seek(0, os.SEEK_END)
        stream.seek(max(0, length - 2 * LONGEST))
        tail = stream.read()
    view = memoryview(tail)
    for size in reversed(range(length % BLOCK, len(tail) // 2 + 1, BLOCK)):
        if size >= SHORTEST and tail.startswith(view[-size:], len(tail) - 2 * size):
            return size if any(view[-size:]) else 0  # zeros are room that was set aside
    return 0
