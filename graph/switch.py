"""The second of the graph's two locks, which is held only while what queries see is changing.

A job that writes holds the write lock from start to end, and stages its work unseen. It takes this lock for
its last transaction. Storing predictions takes this lock alone, so it never waits for a whole ingest.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..core.progress import say
from .store import Row, Store, Transaction


class Switch(Transaction):
    """A transaction that takes the lock with its first statement, and holds it until it ends."""

    locked = False

    def lock(self) -> None:
        if not self.locked:
            notice = threading.Timer(2, say, ["Waiting for another Synsight command that is writing"])
            notice.start()
            try:
                super().run("store/lock_switch")
            finally:
                notice.cancel()
            self.locked = True

    def run(self, name: str, parts: dict[str, str] | None = None, /, **parameters: Any) -> list[Row]:
        self.lock()
        return super().run(name, parts, **parameters)


@contextmanager
def switching(store: Store) -> Iterator[Switch]:
    """Committed at the end of the block."""
    with store.session(write=True) as session:
        transaction = session.begin_transaction()
        yield Switch(transaction)
        transaction.commit()
