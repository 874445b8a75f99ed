"""Work spread over threads, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from itertools import islice, repeat, takewhile
from typing import Any, TypeVar, cast

T = TypeVar("T")
U = TypeVar("U")
Items = TypeVar("Items", bound=Any)


def cores() -> int:
    """The cores that this process may use. OMP_NUM_THREADS lowers it, as it does for torch."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(usable, int(asked))) if asked.isdigit() else usable


def groups(items: Items, size: int) -> Generator[Items, None, None]:
    """Slices of a sequence or an array."""
    return (items[start : start + size] for start in range(0, len(items), size))


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """`groups`, for items that come one at a time."""
    items = iter(items)
    return iter(lambda: list(islice(items, size)), [])


def in_threads(
    function: Callable[[T], U], items: Iterable[T], threads: int, ahead: int = 16
) -> Generator[U, None, None]:
    """Like `map`, with up to `ahead` items a thread started before their results are asked for."""
    pool, started = ThreadPoolExecutor(threads), deque()
    try:
        for item in items:
            started.append(pool.submit(copy_context().run, function, item))
            if len(started) > ahead * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def one_ahead(items: Iterable[T]) -> Generator[T, None, None]:
    """The items, each made in another thread while the caller works on the one before."""
    end, items = object(), iter(items)
    made = in_threads(lambda _: next(items, end), repeat(None), 1, ahead=1)
    with closing(made):
        yield from cast(Iterable[T], takewhile(lambda item: item is not end, made))
