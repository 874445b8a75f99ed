"""The one atomic write, and the one hash of a file."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from ..errors import SynsightError


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A draft to write, which becomes `path` only once it is complete. A kill leaves the old file.

    Files that are written beside the draft move to `path`'s folder too, before it.
    """
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".draft-", dir=path.parent, ignore_cleanup_errors=True
        ) as own:
            yield Path(own, path.name)
            for file in sorted(Path(own).iterdir(), key=lambda file: file.name == path.name):
                file.replace(path.parent / file.name)
    except OSError as error:
        raise cannot_write(path, error) from error


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """`whole`, as a stream, for a file that only its owner may read and that must survive a power cut."""
    with whole(path) as draft, draft.open("wb") as stream:
        draft.chmod(0o600)
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


def file_digest(path: Path) -> str:
    """The file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cannot_write(path: Path, error: Exception) -> SynsightError:
    cause = getattr(error, "strerror", None) or error
    return SynsightError(f"Cannot write {path} ({cause}); free some space or allow writing, and run again.")
