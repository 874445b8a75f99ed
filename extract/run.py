"""Photographs to activations, each computed once."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Protocol, Self, TypeVar

import numpy as np

from ..console import progress, say
from ..errors import SynsightError
from .cache import open_cache
from .load import head
from .network import Network
from .photos import Source
from .pixels import Box, pixels
from .records import Batch, Job, compute, to_batch
from .runtime import FEW, chosen_precision
from .threads import groups, in_threads

ROWS = 256  # of a batch, at most
ENGINES = ("local", "ray")


class Statistic(Protocol):
    def update(self, batch: Batch, /) -> object: ...
    def merge(self, other: Self, /) -> object: ...


S = TypeVar("S", bound=Statistic)


def activations(
    network: Network,
    sources: Sequence[Source],
    home: Path,
    *,
    reasons: bool = False,
    engine: str = "local",
    precision: str | None = None,
) -> Iterator[Batch]:
    """Batches in the order of `sources`. A photograph that cannot be read is named and left out."""
    if engine not in ENGINES:
        raise SynsightError(f"There is no engine {engine}; choose {' or '.join(ENGINES)}.")
    job = Job(network, home, chosen_precision(precision), reasons and network.tail != "linear")
    linear = head(network, home) if reasons else None
    with open_cache(network, home, job.precision, job.gradients) as cache:
        known = cache.known([source.sha256 for source in sources])
        waiting = {source.sha256: source for source in sources if source.sha256 not in known}
        fresh, faults = _locally(job, list(waiting.values())), {}
        with closing(fresh), progress("Reading photographs", total=len(waiting)) as bar:
            for rows in groups(range(len(sources)), ROWS):
                hashes = [sources[row].sha256 for row in rows]
                while any(key in waiting for key in hashes):
                    records, failed = next(fresh)
                    cache.put(records.items())
                    faults |= failed
                    for key in (*records, *failed):
                        del waiting[key]
                    bar.update(len(records) + len(failed))
                stored = cache.get(hashes)
                for row, key in zip(rows, hashes, strict=True):
                    if key not in stored:
                        say(f"Skipped {sources[row].path}: {faults[key]}.")
                if kept := [row for row, key in zip(rows, hashes, strict=True) if key in stored]:
                    yield to_batch(job, kept, [stored[sources[row].sha256] for row in kept], linear)


def features(
    network: Network,
    sources: Sequence[Source],
    home: Path,
    *,
    engine: str = "local",
    precision: str | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The positions [N] of the readable photographs, and their features [N, F]."""
    rows, values, count = (
        np.empty(len(sources), np.int64),
        np.empty((len(sources), network.width), np.float32),
        0,
    )
    for batch in activations(network, sources, home, engine=engine, precision=precision):
        span = slice(count, count := count + len(batch.rows))
        rows[span], values[span] = batch.rows, batch.features
    return rows[:count], values[:count]


def summarise(
    network: Network,
    sources: Sequence[Source],
    home: Path,
    statistic: Callable[[], S],
    *,
    reasons: bool = False,
    engine: str = "local",
    precision: str | None = None,
) -> S:
    """Fold every batch into a statistic whose `update` and `merge` work in place, in any order."""
    total = statistic()
    for batch in activations(network, sources, home, reasons=reasons, engine=engine, precision=precision):
        total.update(batch)
    return total


def maps(network: Network, source: Source, home: Path) -> tuple[np.ndarray, Box]:
    """Each feature's map [F, h, w], on the finest grid of any layer, and the box that the maps cover.

    A backbone's layers pool one map in several ways, and that map is given once: [F / len(layers), h, w].
    """
    picture, box = pixels(source, network.preprocessing)
    arrays = Job(network, home, "float32", False).start(few=True).run(picture[None].copy())
    found = {
        name: array[0] for name, array in zip(network.modules, arrays[-len(network.modules) :], strict=True)
    }
    if not network.outputs:
        return found[""], box
    height, width = max(layer.grid for layer in network.layers)
    parts = []
    for layer in network.layers:
        cells, (rows, columns) = found[layer.module], layer.grid
        if layer.reading == "flatten":  # each feature is one cell of one channel
            cells = (
                cells[:, None] * np.eye(rows * columns, dtype=np.float32).reshape(-1, rows, columns)
            ).reshape(-1, rows, columns)
        parts.append(cells[:, np.arange(height) * rows // height][:, :, np.arange(width) * columns // width])
    return np.concatenate(parts), box


def _locally(
    job: Job, sources: list[Source]
) -> Generator[tuple[dict[str, bytes], dict[str, str]], None, None]:
    runtime = job.start(few=len(sources) <= FEW)
    yield from in_threads(partial(compute, job, runtime), groups(sources, runtime.batch), runtime.threads)
