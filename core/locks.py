"""Writing to folders that other commands share, from a process that may be killed at any moment."""

import errno
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import SynsightError
from .progress import say

SCRATCH = "scratch-"


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Turn a failure of the file system into one line, which blames free space only where that ran out."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise SynsightError(f"Cannot write in {folder}: {cause}. Check its free space.") from error
        where = error.filename or f"a file while working in {folder}"
        raise SynsightError(f"Cannot use {where}: {cause}. Check the path and its permissions.") from error


@contextmanager
def holding(file: Path, activity: str) -> Iterator[None]:
    """Hold a lock, which the system frees if its holder dies. `activity` is what another holder is doing."""
    from filelock import FileLock

    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(file)
        try:
            lock.acquire(blocking=False)
        except TimeoutError:
            say(f"Waiting for another Synsight command that is {activity}")
            lock.acquire()
    except OSError as error:
        advice = "Check the path, its permissions and its free space."
        raise SynsightError(f"Cannot write in {file.parent}: {error.strerror}. {advice}") from error
    try:
        with writing_in(file.parent):
            yield
    finally:
        lock.release()


@contextmanager
def exclusive(folder: Path, activity: str) -> Iterator[None]:
    """Hold the folder's lock, and clear what a holder that died left."""
    with holding(folder / "lock", activity):
        for leftover in folder.glob(f"{SCRATCH}*"):
            shutil.rmtree(leftover, ignore_errors=True)
        yield


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A private, temporary folder inside one that the caller holds `exclusive`."""
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder, ignore_cleanup_errors=True) as name:
        yield Path(name)
