"""Run a query that a user chose, and give its answer as values that JSON can hold."""

import marshal
import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from neo4j import Query, Result, ResultSummary
from neo4j.exceptions import Neo4jError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from .. import cypher
from ..core.progress import say
from ..errors import SynsightError
from . import read_only
from .store import Row, Store, lent

T = TypeVar("T")

MOST_ROWS = 1_000_000
MOST_BYTES = 250_000_000  # of packed values; as Python objects they take about four times as much
_COUNT_AT = 20_000  # an answer that reaches this many rows is counted by the server before more are read

_EXPLAIN = "EXPLAIN\n"
_PROFILE = re.compile(r"((?:\s|//.*|/\*(?s:.*?)\*/|CYPHER|[\d.]|\w+\s*=\s*\w+)*+)PROFILE\b", re.IGNORECASE)
_POSITION = re.compile(r"\(line (\d+), column (\d+) \(offset: (\d+)\)\)")


def answer(
    store: Store, text: str, parameters: Mapping[str, Any], *, write: bool = False
) -> tuple[list[str], list[Row]]:
    """The columns, which an empty answer has too, and the rows. Unless `write`, the query may only read."""

    def read(result: Result) -> tuple[list[str], list[Row]]:
        columns, rows, size = list(result.keys()), [], 0
        for record in result:
            values = list(map(plain, record))
            rows.append(dict(zip(columns, values, strict=True)))
            size += len(marshal.dumps(values))
            long = len(rows) == _COUNT_AT and not write and _has_too_many_rows(store, text, parameters)
            if long or len(rows) > MOST_ROWS or size > MOST_BYTES:
                ran = f" The query ran. {_changes(result.consume())}" if write else ""
                raise SynsightError(
                    f"The answer is past the limit of {MOST_ROWS:,} rows or {MOST_BYTES // 10**6} MB; "
                    f"return less, or read it in parts with SKIP and LIMIT.{ran}"
                )
        if write:
            say(_changes(result.consume()))
        return columns, rows

    return run(store, text, parameters, read, write=write)


def preview(
    store: Store, text: str, parameters: Mapping[str, Any], *, rows: int, seconds: float
) -> tuple[list[str], list[Row]]:
    """The columns and first `rows` of a query that only reads. The server ends it after `seconds`."""

    def read(result: Result) -> tuple[list[str], list[Row]]:
        columns = list(result.keys())
        return columns, [dict(zip(columns, map(plain, each), strict=True)) for each in result.fetch(rows)]

    return run(store, text, parameters, read, seconds=seconds)


def run(
    store: Store,
    text: str,
    parameters: Mapping[str, Any],
    read: Callable[[Result], T],
    *,
    write: bool = False,
    seconds: float | None = None,
) -> T:
    """What `read` makes of the result. The query commits by itself, so it may use `IN TRANSACTIONS`."""
    if not write:
        text = check(store, text, parameters)
    with store.session(write=write) as session, lent(parameters) as sent, _user_errors(write):
        result = session.run(Query(cast(Any, text), timeout=seconds), sent)
        found = read(result)
        result.consume()  # Closing the session would first fetch every row that is left.
        return found


def check(store: Store, text: str, parameters: Mapping[str, Any]) -> str:
    """Plan a query without running it, and refuse it unless it only reads. Returns the text to run.

    That text has blanks in place of PROFILE, which cannot follow EXPLAIN, and whose figures no answer shows.
    """
    if profiled := _PROFILE.match(text):
        text = profiled[1].ljust(profiled.end()) + text[profiled.end() :]
    with store.session(write=False) as session, lent(parameters) as sent, _user_errors(False, _EXPLAIN):
        explained = session.run(cast(Any, _EXPLAIN + text), sent).consume()
    read_only.check(store, text, explained)
    return text


def as_subquery(text: str) -> str:
    return text.strip().removesuffix(";")


def _has_too_many_rows(store: Store, text: str, parameters: Mapping[str, Any]) -> bool:
    """The server counts a million rows in a fraction of the time that the driver takes to read them."""
    counting = cypher.load("answers/count", query=as_subquery(text))
    try:
        return run(store, counting, {**parameters, "_most": MOST_ROWS + 1}, Result.value)[0] > MOST_ROWS
    except SynsightError:  # a query with a column that has no AS is no valid subquery
        return False


def _changes(summary: ResultSummary) -> str:
    counts = vars(summary.counters)
    changes = [f"{name.replace('_', ' ')}: {n:,}" for name, n in counts.items() if name[0] != "_"]
    return f"{'; '.join(changes) or 'nothing changed'}.".capitalize()


@contextmanager
def _user_errors(write: bool, prefix: str = "") -> Iterator[None]:
    """Word the mistakes that a user can make in a query. `prefix` is whole lines that were sent before it."""
    try:
        yield
    except Neo4jError as error:
        code, message = error.code or "", error.message or ""
        if not write and (
            code.endswith(".AccessMode") or re.search("(overridden by|restricted to) READ", message)
        ):
            raise SynsightError(read_only.WRITES) from error
        if code.endswith(".TransactionTimedOutClientConfiguration"):
            raise SynsightError(
                "The query ran out of time; narrow it, or use `synsight query`, which has no time limit."
            ) from error
        if code.endswith(".ParameterMissing"):
            raise SynsightError(f"Neo4j: {message}. Give each with -p KEY=VALUE.") from error
        if at := _POSITION.search(message):
            line, offset = int(at[1]) - prefix.count("\n"), int(at[3]) - len(prefix)
            cause = " ".join(message[: at.start()].split())
            raise SynsightError(f"Neo4j: {cause} (line {line}, column {at[2]} (offset: {offset}))") from error
        raise
    except (OverflowError, TypeError, ValueError) as error:
        raise SynsightError(f"The query or a parameter cannot be sent to Neo4j: {error}") from error


def plain(value: Any) -> Any:
    """A node is its `_labels` and its properties, less embeddings; an edge has `_type`; a path is a list."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Node():
            return properties(value) | {"_labels": sorted(value.labels)}
        case Relationship():
            return properties(value) | {"_type": value.type}
        case Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return plain([value.start_node, *(each for step in steps for each in step)])
        case Date() | DateTime() | Duration() | Time():
            return value.iso_format()
        case Point():
            return {"srid": value.srid, **dict(zip("xyz", value, strict=False))}
        case dict():
            return {name: plain(each) for name, each in value.items()}
        case list():
            return [plain(each) for each in value]
        case bytes() | bytearray():
            return list(value)
        case _:
            return str(value)


def properties(entity: Node | Relationship) -> Row:
    return {name: plain(entity[name]) for name in sorted(entity) if not name.startswith("embedding_")}
