"""Cut work into batches, and keep the server busy with two at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

T = TypeVar("T")

LANES = 2  # Neo4j gives a transaction one thread. More than two mostly wait for each other's locks.


def batches(items: Any, size: int) -> Iterator[Any]:
    return (items[start : start + size] for start in range(0, len(items), size))


class Lanes(Generic[T]):
    """Jobs that run in the background. Adding one waits while enough others do, so memory stays bounded."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool
        self._running: deque[Future[T]] = deque()
        self.results: list[T] = []  # in the order of adding; complete once the block has ended

    def add(self, job: Callable[..., T], /, *arguments: Any) -> None:
        self.wait(until=2 * LANES)
        self._running.append(self._pool.submit(job, *arguments))

    def wait(self, until: int = 0) -> None:
        while len(self._running) > until:
            self.results.append(self._running.popleft().result())


@contextmanager
def lanes() -> Iterator[Lanes[Any]]:
    """When the block ends, so have its jobs. After a failure, those that had not started never do."""
    pool = ThreadPoolExecutor(LANES)
    try:
        running = Lanes(pool)
        yield running
        running.wait()
    finally:
        pool.shutdown(cancel_futures=True)


def side_by_side(job: Callable[[Any], T], parts: Iterable[Any]) -> list[T]:
    with lanes() as running:
        for part in parts:
            running.add(job, part)
    return running.results
