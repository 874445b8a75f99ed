"""Images to activations, each computed once."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from ..core.device import device_setting
from ..core.progress import progress, warn
from ..core.threads import groups
from .cache import Cache, open_cache
from .cluster import check_engine, on_ray
from .images import ImageFile
from .network import Network
from .pixels import Box, pixels
from .records import Batch, Computed, Job, compute_all, to_batch
from .runtime import FEW, chosen_precision, graph_file, start

_MOST_IMAGES, _MOST_BYTES = 2048, 2**28  # in one task on Ray; when a worker dies, only its task is repeated


class Statistic(Protocol):
    def update(self, batch: Batch, /) -> object: ...
    def merge(self, other: Self, /) -> object: ...


S = TypeVar("S", bound=Statistic)


def activations(
    network: Network,
    sources: Sequence[ImageFile],
    home: Path,
    *,
    reasons: bool = False,
    engine: str = "local",
    precision: str | None = None,
) -> Iterator[Batch]:
    """Batches in the order of `sources`. An image that cannot be read is named and left out."""
    job = _job(network, home, reasons, engine, precision)
    with open_cache(network, home, job.precision, job.gradients) as cache:
        waiting, faults = _waiting(cache, sources), {}
        if engine == "ray":
            fresh = (block for block, _ in _on_ray(job, list(waiting.values())))
        else:
            fresh = compute_all(job, [source for _, source in waiting.values()], few=len(waiting) <= FEW)
        with closing(fresh), progress("Reading images", total=len(waiting)) as bar:
            for rows in groups(range(len(sources)), job.rows):
                hashes = [sources[row].sha256 for row in rows]
                while not waiting.keys().isdisjoint(hashes):
                    computed = next(fresh)
                    cache.put(computed.records.items())
                    faults |= computed.faults
                    for key in (*computed.records, *computed.faults):
                        del waiting[key]
                    bar.update(len(computed.records) + len(computed.faults))
                wanted = list(zip(rows, hashes, strict=True))
                for row, key in wanted:
                    if key in faults:
                        warn(f"Skipped {sources[row].path}: {faults[key]}.")
                if batch := to_batch(job, wanted, cache.get(hashes)):
                    yield batch


def features(
    network: Network,
    sources: Sequence[ImageFile],
    home: Path,
    *,
    engine: str = "local",
    precision: str | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The positions [N] of the readable images, and their features [N, F]."""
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
    sources: Sequence[ImageFile],
    home: Path,
    statistic: Callable[[], S],
    *,
    reasons: bool = False,
    engine: str = "local",
    precision: str | None = None,
) -> S:
    """Fold every batch into a statistic whose `update` and `merge` work in place, in any order."""
    job, total, left = (
        _job(network, home, reasons, engine, precision),
        statistic(),
        np.ones(len(sources), bool),
    )
    if engine == "ray":
        with open_cache(network, home, job.precision, job.gradients) as cache:
            waiting = _waiting(cache, sources)
            with progress("Reading images", total=len(waiting)) as bar:
                for block, part in _on_ray(job, list(waiting.values()), statistic):
                    cache.put(block.records.items())
                    total.merge(part)
                    left[[waiting[key][0] for key in block.records]] = False
                    bar.update(len(block.records) + len(block.faults))
    rows = np.flatnonzero(left)  # after Ray: the cached, the repeated and the unreadable
    for batch in activations(
        network, [sources[row] for row in rows.tolist()], home, reasons=reasons, precision=precision
    ):
        total.update(replace(batch, rows=rows[batch.rows]))
    return total


def maps(network: Network, source: ImageFile, home: Path) -> tuple[np.ndarray, Box]:
    """Each feature's map [F, h, w], on the finest grid of any layer, and the box that the maps cover.

    A backbone's layers pool one map in several ways, and that map is given once: [F / len(layers), h, w].
    """
    crop, box = pixels(source, network.preprocessing)
    arrays = start(network, home, "float32", False, True, device_setting()).run(crop[None].copy())
    found = {
        name: array[0] for name, array in zip(network.modules, arrays[-len(network.modules) :], strict=True)
    }
    if not network.outputs:
        return found[""], box
    height, width = max(layer.grid for layer in network.layers)
    parts = []
    for layer in network.layers:
        cells, (rows, columns) = found[layer.module], layer.grid
        if layer.pooling == "flatten":  # each feature is one cell of one channel
            cells = (
                cells[:, None] * np.eye(rows * columns, dtype=np.float32).reshape(-1, rows, columns)
            ).reshape(-1, rows, columns)
        cells = np.tile(cells, (layer.width // len(cells), 1, 1))  # two heads may each read one token
        parts.append(cells[:, np.arange(height) * rows // height][:, :, np.arange(width) * columns // width])
    return np.concatenate(parts), box


def _job(network: Network, home: Path, reasons: bool, engine: str, precision: str | None) -> Job:
    check_engine(engine)
    return Job(network, home, chosen_precision(precision), reasons, device_setting())


def _waiting(cache: Cache, sources: Sequence[ImageFile]) -> dict[str, tuple[int, ImageFile]]:
    """The first row and source of each image that the cache lacks, by SHA-256."""
    known, waiting = cache.known([source.sha256 for source in sources]), {}
    for row, source in enumerate(sources):
        if source.sha256 not in known:
            waiting.setdefault(source.sha256, (row, source))
    return waiting


def _on_ray(
    job: Job, sources: Sequence[tuple[int, ImageFile]], statistic: Callable[[], Any] | None = None
) -> Generator[tuple[Computed, Any], None, None]:
    """Blocks of records in order, each with a statistic if one is given. Sources come with their rows."""
    if sources:
        graph_file(job.network, job.home, job.gradients)  # converted once, not by every worker at once
        work = partial(_block, replace(job, home=job.home.absolute()), statistic)
        absolute = [(row, replace(source, path=source.path.absolute())) for row, source in sources]
        yield from on_ray(work, absolute, min(_MOST_IMAGES, _MOST_BYTES // job.record.itemsize), job.device)


def _block(
    job: Job, statistic: Callable[[], Any] | None, sources: Sequence[tuple[int, ImageFile]]
) -> tuple[Computed, Any]:
    block = Computed()
    for part in compute_all(job, [source for _, source in sources], few=False):
        block.add(part)
    if statistic is None:
        return block, None
    total = statistic()
    for group in groups(sources, job.rows):
        if batch := to_batch(job, [(row, source.sha256) for row, source in group], block.records):
            total.update(batch)
    return block, total
