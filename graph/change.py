"""What a job wants the graph to hold, as columns."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from ..threads import groups

Columns = Mapping[str, Sequence[Any]]  # plain Python values; None means that the property is absent


@dataclass(frozen=True)
class Nodes:
    labels: tuple[str, ...]
    keys: Sequence[str]
    properties: Columns

    @classmethod
    def one(cls, label: str, key: str, **properties: Any) -> "Nodes":
        return cls((label,), [key], {name: [value] for name, value in properties.items()})


@dataclass(frozen=True)
class Edges:
    """At most one edge for each pair of keys. One whose end is not in the graph is left out."""

    type: str
    source: str
    starts: Sequence[str]
    ends: Sequence[str]
    properties: Columns = field(default_factory=dict)


@dataclass(frozen=True)
class Change:
    """The nodes whose keys start with `scope`, and every edge of `sources` that starts at one of them.

    Give one `Edges` for each type and source. Unless `complete`, the scope's other nodes stay.
    """

    scope: str
    sources: tuple[str, ...]
    nodes: Sequence[Nodes] = ()
    edges: Sequence[Edges] = ()
    complete: bool = True

    def digest(self) -> str:
        digest = hashlib.sha256()
        for part in (*self.nodes, *self.edges):
            for piece in _as_json(vars(part)):
                digest.update(piece)
        return digest.hexdigest()


def _as_json(value: Any) -> Iterator[bytes]:
    """In pieces, as millions of keys make a text of hundreds of megabytes."""
    if isinstance(value, dict) and value:
        for at, (name, each) in enumerate(value.items()):
            yield (b"," if at else b"{") + orjson.dumps(name) + b":"
            yield from _as_json(each)
        yield b"}"
    elif isinstance(value, list) and value:
        for at, part in enumerate(groups(value, 10_000)):
            yield (b"," if at else b"[") + orjson.dumps(part)[1:-1]
        yield b"]"
    else:
        yield orjson.dumps(value)
