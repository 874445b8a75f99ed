"""Writes that a kill, a full disk or a second process cannot leave half done."""

import hashlib
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..errors import SynsightError


@contextmanager
def database(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """A SQLite file whose contents can all be computed again."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _cannot_write(path, error) from error
    try:
        with closing(sqlite3.connect(path, timeout=600, check_same_thread=False)) as connection:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(schema)
            yield connection
    except sqlite3.OperationalError as error:
        raise _cannot_write(path, error) from error
    except sqlite3.DatabaseError as error:
        raise SynsightError(f"The cache {path} is damaged ({error}); delete it and run again.") from error


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """A draft path to write to. Files written beside it move to `path`'s folder first, and the draft last."""
    drafts = path.parent / f".draft-{uuid.uuid4().hex}"
    try:
        drafts.mkdir(parents=True)
        yield drafts / path.name
        for file in sorted(drafts.iterdir(), key=lambda file: file.name == path.name):
            file.replace(path.parent / file.name)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        shutil.rmtree(drafts, ignore_errors=True)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _cannot_write(path: Path, error: Exception) -> SynsightError:
    cause = getattr(error, "strerror", None) or error
    return SynsightError(f"Cannot write {path} ({cause}); free some space or allow writing, and run again.")
