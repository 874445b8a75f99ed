"""A connection to Neo4j, which runs the queries in cypher/ and turns failures into one line."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import neo4j
from neo4j.exceptions import (
    AuthError,
    DriverError,
    Neo4jError,
    ServiceUnavailable,
    SessionExpired,
    TransientError,
)

from .. import cypher
from ..core.progress import say
from ..core.threads import in_threads
from ..errors import SynsightError
from .migrations import migrate
from .schema import FORMAT

Row = dict[str, Any]
T = TypeVar("T")
U = TypeVar("U")

logging.getLogger("neo4j").addHandler(logging.NullHandler())  # its failures reach users as SynsightError


def side_by_side(job: Callable[[T], U], batches: Iterable[T]) -> list[U]:
    """Run two batches at a time, as a transaction uses one thread. More would mostly wait for locks."""
    return list(in_threads(job, batches, 2, ahead=2))


class _Lent(list[Any]):
    """A list with a short repr.

    The driver formats each parameter for its log even when the log is off, which for a long list takes 30
    times as long as sending it.
    """

    def __repr__(self) -> str:
        return f"<{len(self)} items>"


@contextmanager
def lent(parameters: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Parameters for one query, with copies of its lists.

    The copies are emptied afterwards, because a reference cycle in the driver would keep them in memory.
    """
    lists = {name: _Lent(each) for name, each in parameters.items() if isinstance(each, list)}
    try:
        yield {**parameters, **lists}
    finally:
        for each in lists.values():
            each.clear()


class Transaction:
    def __init__(self, transaction: neo4j.Transaction | neo4j.ManagedTransaction) -> None:
        self._transaction = transaction

    def run(self, name: str, parts: dict[str, str] | None = None, /, **parameters: Any) -> list[Row]:
        """Run cypher/`name`.cypher."""
        with lent(parameters) as sent:
            result = self._transaction.run(cast(Any, cypher.load(name, **parts or {})), sent)
            return [dict(record) for record in result]


class Store:
    def __init__(self, uri: str, username: str, password: str, database: str | None = None) -> None:
        self.uri, self.database, self.auth = uri, database, (username, password)
        with self._plain_errors():
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=self.auth,
                connection_timeout=10,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
                max_transaction_retry_time=0.5,  # one retry, so a server that is down is seen soon
            )
        # In a cluster, a read may otherwise go to a member that lacks our last write.
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager() if uri.startswith("neo4j") else None
        try:
            if (self._format() or FORMAT) < FORMAT:
                # Format 2 has this index, and a transaction that changes data cannot make one.
                self.write("writer/index", {"label": "Concept", "property": "id"})
                with self.exclusive() as transaction:
                    migrate(transaction)
        except SynsightError:
            self.close()
            raise

    def close(self) -> None:
        self._driver.close()

    def rows(self, name: str, parts: dict[str, str] | None = None, /, **parameters: Any) -> list[Row]:
        """The rows of cypher/`name`.cypher, which cannot write."""
        with self.session(write=False) as session:
            return session.execute_read(lambda tx: Transaction(tx).run(name, parts, **parameters))

    def columns(self, name: str, parts: dict[str, str] | None = None, /, **parameters: Any) -> Row:
        """The one row of a query that returns `collect()` columns, which arrive far faster than rows.

        `collect` drops nulls: use `coalesce` so that the columns stay in step.
        """
        return self.rows(name, parts, **parameters)[0]

    def write(self, name: str, parts: dict[str, str] | None = None, /, **parameters: Any) -> list[Row]:
        """Run cypher/`name`.cypher in a transaction of its own, again if it meets a deadlock."""

        def work(transaction: neo4j.ManagedTransaction) -> list[Row]:
            return Transaction(transaction).run(name, parts, **parameters)

        with self.session(write=True) as session:
            while True:  # Retrying ends, because one transaction of each deadlock completes.
                try:
                    return session.execute_write(work)
                except TransientError as error:
                    if not (error.code or "").endswith(".DeadlockDetected"):
                        raise

    def write_in_batches(self, name: str, parts: dict[str, str] | None = None, /, **parameters: Any) -> None:
        """Run a query that commits by itself, with `IN TRANSACTIONS`."""
        with self.session(write=True) as session:
            session.run(cast(Any, cypher.load(name, **parts or {})), parameters).consume()

    @contextmanager
    def session(self, *, write: bool) -> Iterator[neo4j.Session]:
        mode = neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS
        with (
            self._plain_errors(write=write),
            self._driver.session(
                database=self.database, default_access_mode=mode, bookmark_manager=self._bookmarks
            ) as session,
        ):
            try:
                yield session
            except KeyboardInterrupt:
                # A reply may be half read, and an orderly close would wait for the rest or misread it.
                # A session that is left as cancelled drops its connection instead.
                session.__exit__(asyncio.CancelledError, asyncio.CancelledError(), None)
                raise

    @contextmanager
    def exclusive(self) -> Iterator[Transaction]:
        """A transaction that holds the graph's write lock, which the server frees if the client dies."""
        if self._format() is None:
            self.write("store/constraint")
            self.write("store/create_meta", format=FORMAT)
        with self.session(write=True) as session:
            transaction = session.begin_transaction()
            notice = threading.Timer(2, say, ["Waiting for another Synsight command that is writing"])
            notice.start()
            try:
                Transaction(transaction).run("store/lock")
            finally:
                notice.cancel()
            yield Transaction(transaction)
            transaction.commit()

    def _format(self) -> int | None:
        found = self.columns("store/format")["format"]
        if found is not None and not (isinstance(found, int) and found <= FORMAT):
            raise SynsightError(
                f"This graph has format {found}, which is newer than this Synsight's {FORMAT}. "
                "Upgrade Synsight; the graph was not touched."
            )
        return found

    @contextmanager
    def _plain_errors(self, *, write: bool = False) -> Iterator[None]:
        server = self.uri.rpartition("@")[2]
        try:
            yield
        except AuthError as error:
            raise SynsightError(
                f"Neo4j at {server} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD."
            ) from error
        except (ServiceUnavailable, SessionExpired) as error:
            raise SynsightError(
                f"Cannot reach Neo4j at {server}. Start it, or check NEO4J_URI, and run the command again."
            ) from error
        except Neo4jError as error:
            raise SynsightError(_explain(error, write)) from error
        except DriverError as error:
            raise SynsightError(f"Cannot use Neo4j at {server}: {error}") from error


def _explain(error: Neo4jError, write: bool) -> str:
    code = error.code or ""
    if "OutOfMemory" in code:
        return "Neo4j has too little memory for this. Give it more (SYNSIGHT_HEAP=8g) and restart it."
    if code.startswith(("Neo.DatabaseError.Transaction", "Neo.TransientError.General")):
        restart = "the server (`synsight db stop`), and run the command again."
        if write:
            return f"Neo4j cannot write: {error.message} Check the disk's free space, stop {restart}"
        return f"Neo4j cannot read the graph: {error.message} Stop {restart}"
    return f"Neo4j: {error.message}"
