"""How a running job talks to its caller: messages, warnings, progress, and the request to stop.

By default all of it goes to standard error, so standard output holds only results.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

from ..errors import Cancelled


@dataclass(frozen=True)
class Progress:
    """How far one step of a job has come."""

    step: str
    done: int
    total: int | None  # None where it is not known


@dataclass(frozen=True, eq=False)
class Caller:
    """Whoever started the running job."""

    on_progress: Callable[[Progress], object] | None = None  # in place of progress bars
    reword: Callable[[str], str] = str  # Messages name commands and options; this may name methods instead.
    cancelled: threading.Event = field(default_factory=threading.Event)
    warnings: list[str] = field(default_factory=list)


_caller: ContextVar[Caller | None] = ContextVar("caller", default=None)


@contextmanager
def called_by(caller: Caller) -> Iterator[None]:
    token = _caller.set(caller)
    try:
        yield
    finally:
        _caller.reset(token)


def current_caller() -> Caller:
    return _caller.get() or Caller()


def say(message: str) -> None:
    """Tell what the job is doing."""
    print(current_caller().reword(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    """Tell something that bears on the result. It is said once, and kept in the result's `warnings`."""
    caller = current_caller()
    if (worded := caller.reword(message)) not in caller.warnings:
        caller.warnings.append(worded)
        say(message)


def check_cancelled() -> None:
    if current_caller().cancelled.is_set():
        raise Cancelled("The job was cancelled.")


class progress:
    """One step of a job, as an iterator over `items` or a context with `update`. A job is cancelled here.

    The bar appears only once the step has taken a second, and seldom redraws in a log. `options` are tqdm's.
    """

    def __init__(
        self, step: str, items: Iterable[Any] | None = None, total: int | None = None, **options: Any
    ) -> None:
        from tqdm import tqdm

        self._step, self._items, self._caller = step, items, current_caller()
        self._total = len(items) if total is None and isinstance(items, Sized) else total
        self.n: int = options.get("initial", 0)
        self._bar = tqdm(
            desc=step,
            total=self._total,
            delay=1,
            mininterval=0.2 if sys.stderr.isatty() else 15,
            leave=False,
            disable=self._caller.on_progress is not None,
            **options,
        )

    def update(self, count: int = 1) -> None:
        self.n += count
        self._bar.update(count)
        if self._caller.on_progress:
            self._caller.on_progress(Progress(self._step, self.n, self._total))
        if self._caller.cancelled.is_set():
            raise Cancelled("The job was cancelled.")

    def __iter__(self) -> Iterator[Any]:
        with self:
            for item in () if self._items is None else self._items:
                yield item
                self.update()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names and a count of the others, for a one-line message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
