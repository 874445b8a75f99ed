"""Run a query that a user chose, and give its answer as values that JSON can hold."""

import math
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from neo4j import Result
from neo4j.exceptions import Neo4jError
from neo4j.graph import Node, Path, Relationship
from neo4j.spatial import Point
from neo4j.time import Date, DateTime, Duration, Time

from ..console import say
from ..errors import SynsightError
from .store import Row, Store, lent

T = TypeVar("T")


def answer(
    store: Store, text: str, parameters: Mapping[str, Any], *, write: bool = False
) -> tuple[list[str], list[Row]]:
    """The columns, which an empty answer has too, and the rows."""

    def read(result: Result) -> tuple[list[str], list[Row]]:
        columns = list(result.keys())
        rows = [dict(zip(columns, map(plain, record), strict=True)) for record in result]
        if write:
            counts = vars(result.consume().counters)
            changes = [f"{name.replace('_', ' ')}: {n:,}" for name, n in counts.items() if name[0] != "_"]
            say(f"{'; '.join(changes) or 'nothing changed'}.".capitalize())
        return columns, rows

    return run(store, text, parameters, write, read)


def run(
    store: Store, text: str, parameters: Mapping[str, Any], write: bool, read: Callable[[Result], T]
) -> T:
    """What `read` makes of the result. The query commits by itself, so it may use `IN TRANSACTIONS`."""
    with store.session(write=write) as session, lent(parameters) as sent:
        try:
            return read(session.run(cast(Any, text), sent))
        except Neo4jError as error:
            if line := _advice(error, write):
                raise SynsightError(line) from error
            raise
        except (OverflowError, TypeError, ValueError) as error:
            raise SynsightError(f"The query or a parameter cannot be sent to Neo4j: {error}") from error


def _advice(error: Neo4jError, write: bool) -> str | None:
    code, message = error.code or "", error.message or ""
    if not write and (
        code.endswith(".AccessMode") or re.search("(overridden by|restricted to) READ", message)
    ):
        return (
            "This query writes, and queries are read-only; add --write (in Python, write=True) to allow it."
        )
    if code.endswith(".ParameterMissing"):
        return f"Neo4j: {message}. Give each with -p KEY=VALUE."
    if position := re.search(r"\(line \d+, column \d+ \(offset: \d+\)\)", message):
        return f"Neo4j: {' '.join(message[: position.end()].split())}"
    return None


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
