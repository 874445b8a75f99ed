"""Activations on disk: a SQLite file for each network and precision, a row for each image's content."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..core.threads import groups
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
    if gradients:
        last = network.layers[-1].width
        fields += [("classes", "<i4", (2,)), ("contributions", "<f4", (2, last)), ("bias", "<f4", (2,))]
    return np.dtype(fields)


@dataclass(frozen=True)
class Cache:
    connection: sqlite3.Connection
    dtype: np.dtype

    def known(self, hashes: Sequence[str]) -> set[str]:
        return {row[0] for group in groups(hashes, 4096) for row in self._select("sha256", group)}

    def get(self, hashes: Sequence[str]) -> dict[str, bytes]:
        return {key: record[: self.dtype.itemsize] for key, record in self._select("sha256, record", hashes)}

    def put(self, records: Iterable[tuple[str, bytes]]) -> None:
        with self.connection:
            self.connection.executemany(
                "INSERT INTO records VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record"
                " WHERE length(excluded.record) > length(record)",
                records,
            )

    def _select(self, columns: str, hashes: Sequence[str]) -> list[tuple]:
        parameters = (json.dumps(hashes), self.dtype.itemsize)
        return self.connection.execute(f"SELECT {columns} {AMONG}", parameters).fetchall()


@contextmanager
def open_cache(network: Network, home: Path, precision: str, gradients: bool) -> Iterator[Cache]:
    path = home / "activations" / f"{network.fingerprint}-{precision}-{VERSION}.sqlite"
    with database(path, SCHEMA) as connection:
        yield Cache(connection, record_type(network, gradients))
