"""Streaming the rows of one language out of ConceptNet's dump.

Nine rows in ten are in other languages. They are found a block at a time with NumPy, so that they never
become Python objects.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from gzip import BadGzipFile
from pathlib import Path
from typing import IO, cast

import numpy as np
from isal import igzip_threaded
from isal.igzip_lib import IsalError

from ..core.progress import progress
from ..errors import SynsightError

BLOCK = 1 << 20  # bytes; small enough to stay in the processor's cache between passes
MAX_ROW = 1 << 20
GZIP_MAGIC = b"\x1f\x8b"
NEWLINE = ord("\n")  # a tab is the byte below it


def rows_in(language: str, file: Path, skipped: Counter[str]) -> Iterator[list[bytes]]:
    """Batches of `relation, start, end, JSON`, still joined by tabs. Counts the other rows in `skipped`."""
    prefix = f"/c/{language}/".encode()
    for number, block in enumerate(_blocks(file)):
        if number == 0 and b"\t/r/" not in block:
            raise SynsightError(
                f"{file} is not ConceptNet's dump of assertions; `synsight fetch conceptnet` downloads it."
            )
        yield _select(block, prefix, skipped)


def _select(block: bytes, prefix: bytes, skipped: Counter[str]) -> list[bytes]:
    data = np.frombuffer(block, np.uint8)
    marks = np.flatnonzero(data <= NEWLINE)  # where each cell ends
    lines = np.flatnonzero(data[marks] == NEWLINE)  # the marks that also end a line
    cells = np.diff(lines, prepend=-1)
    rows = lines[cells == 5]
    if len(rows) < len(lines):
        filled = np.diff(marks[lines], prepend=-1) > len(b"\r\n")
        skipped["damaged"] += int(np.count_nonzero(filled & (cells != 5)))
    whole = len(rows)

    # words[i] is the text that starts at byte i, as long as the prefix.
    words = np.ndarray(max(len(block) - len(prefix) + 1, 0), f"S{len(prefix)}", block, strides=(1,))
    for back in (3, 2):  # the start term, then the end term
        rows = rows[words[np.minimum(marks[rows - back] + 1, len(words) - 1)] == prefix]
    skipped["in another language"] += whole - len(rows)
    return [block[a:b] for a, b in zip((marks[rows - 4] + 1).tolist(), marks[rows].tolist(), strict=True)]


def _blocks(file: Path) -> Iterator[bytes]:
    """Whole lines, about a block of them at a time. A second thread inflates the next block meanwhile."""
    try:
        with ExitStack() as stack:
            stream = raw = stack.enter_context(file.open("rb"))
            bar = progress("Reading ConceptNet", total=file.stat().st_size, unit="B", unit_scale=True)
            stack.enter_context(bar)
            if raw.peek(2).startswith(GZIP_MAGIC):
                stream = cast(IO[bytes], stack.enter_context(igzip_threaded.open(raw, block_size=BLOCK)))
            while block := stream.read(BLOCK):
                block += (rest := stream.readline(MAX_ROW))
                if not block.endswith(b"\n"):
                    if len(rest) == MAX_ROW:
                        raise SynsightError(
                            f"{file} has a line over the limit of {MAX_ROW >> 20} MB; give ConceptNet's dump."
                        )
                    if b"\t/r/" in block and not block.rstrip().endswith(b"}"):
                        raise EOFError
                    block += b"\n"
                yield block
                bar.update(raw.tell() - bar.n)
    except (EOFError, BadGzipFile, IsalError) as error:  # pyright: ignore[reportGeneralTypeIssues]
        raise SynsightError(f"{file} is cut off or damaged; download it again.") from error
    except OSError as error:
        raise SynsightError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
