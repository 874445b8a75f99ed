"""What a job wants the graph to hold, as columns."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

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
class Properties:
    """More properties for nodes of an earlier part. Their names may be a user's text: none enters a query."""

    keys: Sequence[str]
    properties: Columns


Part = Nodes | Edges | Properties
PART_ROWS = 50_000  # about what to put in each part of a change that is too large to hold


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
        """A hash of the content. Stored run ids are made from it, so it must not change between releases."""
        digest = hashlib.sha256()
        for part in (*self.nodes, *self.edges):
            digest.update(orjson.dumps(part))
        return digest.hexdigest()
