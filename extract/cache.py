"""Activations on disk: a SQLite file for each network and precision, a row for each image's content.

Networks that differ only in their linear heads share a file. It holds no logits, which the head gives.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.threads import groups
from .load import head_logits
from .network import Network
from .sqlite import database

VERSION = 1  # raise it when decoding or the record changes
SCHEMA = "CREATE TABLE IF NOT EXISTS records (sha256 TEXT PRIMARY KEY, record BLOB NOT NULL)"
AMONG = "FROM records WHERE sha256 IN (SELECT value FROM json_each(?)) AND length(record) >= ?"


def record_type(network: Network, gradients: bool) -> np.dtype:
    """What is kept of one image. A record with gradients begins with the one without."""
    width = network.width
    fields = [
        ("features", "<f4", (width,)),
        ("logits", "<f4", (network.outputs,)),
        ("box", "<f4", (4,)),
        ("cells", "<u2", (width, 2)),  # the column and row of its map in which each feature is greatest
    ]
    if network.trunk:
        fields.append(fields.pop(1))  # The logits come last, where the cache cuts them off.
    if gradients:
        last = network.layers[-1].width
        fields += [("classes", "<i4", (2,)), ("contributions", "<f4", (2, last)), ("bias", "<f4", (2,))]
    return np.dtype(fields)


@dataclass(frozen=True)
class Cache:
    connection: sqlite3.Connection
    dtype: np.dtype
    logits: Callable[[np.ndarray], np.ndarray] | None  # from features, where logits are not stored

    @property
    def _size(self) -> int:
        """The bytes that are stored of a record."""
        return self.dtype.itemsize - (self.dtype["logits"].itemsize if self.logits else 0)

    def known(self, hashes: Sequence[str]) -> set[str]:
        return {row[0] for group in groups(hashes, 4096) for row in self._select("sha256", group)}

    def get(self, hashes: Sequence[str]) -> dict[str, bytes]:
        found = {key: record[: self._size] for key, record in self._select("sha256, record", hashes)}
        if not (self.logits and found):
            return found
        features = np.stack(
            [np.frombuffer(record, self.dtype["features"], 1)[0] for record in found.values()]
        )
        pairs = zip(found.items(), self.logits(features).astype("<f4"), strict=True)
        return {key: record + logits.tobytes() for (key, record), logits in pairs}

    def put(self, records: Iterable[tuple[str, bytes]]) -> None:
        with self.connection:
            self.connection.executemany(
                "INSERT INTO records VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"
                " WHERE length(excluded.record) > length(record)",
                ((key, record[: self._size]) for key, record in records),
            )

    def _select(self, columns: str, hashes: Sequence[str]) -> list[tuple]:
        parameters = (json.dumps(hashes), self._size)
        return self.connection.execute(f"SELECT {columns} {AMONG}", parameters).fetchall()


@contextmanager
def open_cache(network: Network, home: Path, precision: str, gradients: bool) -> Iterator[Cache]:
    path = home / "activations" / f"{network.cache_key}-{precision}-{VERSION}.sqlite"
    with database(path, SCHEMA) as connection:
        yield Cache(connection, record_type(network, gradients), head_logits(network, home))
