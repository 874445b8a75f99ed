"""Messages and progress bars. They go to standard error, so standard output holds only results."""

import sys
from collections.abc import Iterable
from typing import Any


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress(what: str, items: Iterable[Any] | None = None, total: int | None = None, **options: Any) -> Any:
    """A tqdm bar that appears only once the work has taken a second, and seldom redraws in a log."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, desc=what, total=total, delay=1, mininterval=interval, leave=False, **options)


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names and a count of the others, for a one-line message."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
