"""The SQLite files of the caches, with their failures as one line."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ..core.files import cannot_write
from ..errors import SynsightError


@contextmanager
def database(path: Path, schema: str) -> Iterator[sqlite3.Connection]:
    """A SQLite file whose contents can all be computed again."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error
    try:
        with closing(sqlite3.connect(path, timeout=600, check_same_thread=False)) as connection:
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute(schema)
            yield connection
    except sqlite3.OperationalError as error:
        raise cannot_write(path, error) from error
    except sqlite3.DatabaseError as error:
        raise SynsightError(f"The cache {path} is damaged ({error}); delete it and run again.") from error
